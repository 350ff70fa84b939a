#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "benchmarks.hpp"
#include "text/escaping.hpp"

namespace damascene::bsds {
namespace {

constexpr double side = 500;
constexpr double left = 60;
constexpr double top = 20;
constexpr double legend_left = left + side + 60;
constexpr double legend_row = 19;
constexpr CurvePoint human{.recall = 0.7235, .precision = 0.9014, .f = 0.803};
constexpr const char* human_colour = "#007a3d";
/// Colour-blind readers can tell these colours of Okabe and Ito's apart. The three lists' lengths
/// have no common factor, so that curves that are near in rank differ in all three.
constexpr std::array colours{"#d55e00", "#0072b2", "#000000", "#e69f00",
                             "#cc79a7", "#56b4e9", "#009e73"};
constexpr std::array dashes{"none", "8 3", "2 2", "9 3 2 3"};
constexpr std::array markers{"m-4 0a4 4 0 0 0 8 0a4 4 0 0 0-8 0", "m-3.5-3.5h7v7h-7z",
                             "m0-5 4.5 8h-9z", "m0-5 5 5-5 5-5-5z", "m0 5 4.5-8h-9z"};

double x_of(double recall) {
  return left + side * recall;
}

double y_of(double precision) {
  return top + side * (1 - precision);
}

std::string text(double x, double y, const std::string& words, const std::string& attributes = "") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes,
                     detail::xml_text(words));
}

std::string polyline(const std::vector<CurvePoint>& points, const std::string& attributes) {
  std::string corners;
  for (const CurvePoint& point : points)
    corners += fmt::format("{:.1f},{:.1f} ", x_of(point.recall), y_of(point.precision));
  return fmt::format("<polyline fill=\"none\" {} points=\"{}\"/>\n", attributes, corners);
}

std::string marker(double x, double y, const char* shape, const char* colour) {
  return fmt::format(
      "<path d=\"M{:.1f} {:.1f}{}\" fill=\"{}\" stroke=\"white\" stroke-width=\"0.6\"/>\n", x, y,
      shape, colour);
}

std::string axes() {
  const std::string centred = "text-anchor=\"middle\"";
  std::string svg;
  for (int tenth = 0; tenth <= 10; ++tenth) {
    const double at = tenth / 10.0;
    const std::string stroke = tenth % 10 == 0 ? "stroke=\"#444\"" : "stroke=\"#eee\"";
    svg += polyline({{0, at, 0}, {0, at, 1}}, stroke) + polyline({{0, 0, at}, {0, 1, at}}, stroke);
    svg += text(x_of(at), y_of(0) + 18, fmt::format("{:.1f}", at), centred);
    svg += text(left - 8, y_of(at) + 4, fmt::format("{:.1f}", at), "text-anchor=\"end\"");
  }
  return svg + text(x_of(0.5), y_of(0) + 38, "Recall", centred) +
         text(-y_of(0.5), 18, "Precision", centred + " transform=\"rotate(-90)\"");
}

std::string iso_f_curves() {
  constexpr int segments = 40;
  std::string svg;
  for (int tenth = 1; tenth < 10; ++tenth) {
    const double f = tenth / 10.0;
    std::vector<CurvePoint> points;
    for (int step = 0; step <= segments; ++step) {
      // Even steps in the log of precision over recall keep the bend smooth.
      const double ratio = std::pow((2 - f) / f, 1 - 2.0 * step / segments);
      points.push_back({.recall = f * (1 + ratio) / (2 * ratio), .precision = f * (1 + ratio) / 2});
    }
    svg += polyline(points, "stroke=\"#a9d8b8\"");
    svg += text(x_of(1) + 4, y_of(f / (2 - f)) + 4, fmt::format("F={:.1f}", f),
                "font-size=\"11\" fill=\"#4d8a62\"");
  }
  return svg;
}

/// A `Chart` gathers curves with their legend. Later curves lie under earlier ones.
class Chart {
 public:
  void add_human_point() { add_point(human, markers[0], human_colour, "Humans on BSDS500 test"); }

  void add_heading(const std::string& words) {
    add_legend_row(legend_left, words, "font-style=\"italic\"");
  }

  /// Among many curves the published ones are thin, and the user's own stand out.
  void add_curve(const Result& result, bool is_crowded) {
    const bool is_faint = is_crowded && result.is_published;
    const char* colour = colours[curves_ % colours.size()];
    const char* dash =
        is_faint || curves_ >= colours.size() ? dashes[curves_ % dashes.size()] : dashes[0];
    const std::string stroke = fmt::format(R"(stroke="{}" stroke-width="{}" stroke-dasharray="{}")",
                                           colour, is_faint ? 1.1 : 2.4, dash);
    // Precision means little where hardly anything is detected.
    std::vector<CurvePoint> points = result.scores.curve;
    std::erase_if(points, [](const CurvePoint& point) { return point.recall < 0.01; });
    (is_faint ? faint_lines_ : lines_)
        .insert(0, fmt::format("<g><title>{}</title>{}</g>\n", detail::xml_text(result.name),
                               polyline(points, stroke)));
    legend_ += fmt::format("<path d=\"M{} {}h40\" {}/>\n", legend_left, legend_y_, stroke);
    add_point(result.scores.ods, markers[curves_++ % markers.size()], colour, result.name);
  }

  std::string svg(const std::string& title) const {
    const double title_height = title.empty() ? 0 : 26;
    const double width = std::max(right_, left + 1.3 * width_of(title));
    return fmt::format(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0:.0f}\" height=\"{1}\" viewBox=\"0 "
        "{2} {0:.0f} {1}\" "
        "font-family=\"sans-serif\" font-size=\"13\">\n<rect y=\"{2}\" width=\"100%\" "
        "height=\"100%\" "
        "fill=\"white\"/>\n{3}{4}</svg>\n",
        width, title_height + std::max(top + side + 50, legend_y_), 0 - title_height,
        title.empty() ? "" : text(left, 2, title, "font-size=\"17\""),
        axes() + iso_f_curves() + faint_lines_ + lines_ + points_ + legend_);
  }

 private:
  /// An SVG cannot measure its text, so this allows for a wide font.
  static double width_of(const std::string& words) {
    return 8.0 * static_cast<double>(words.size());
  }

  void add_point(const CurvePoint& point, const char* shape, const char* colour,
                 const std::string& name) {
    points_.insert(0, marker(x_of(point.recall), y_of(point.precision), shape, colour));
    legend_ += marker(legend_left + 20, legend_y_, shape, colour);
    add_legend_row(legend_left + 48, fmt::format("[F = {:.3f}] {}", point.f, name), "");
  }

  void add_legend_row(double x, const std::string& words, const char* attributes) {
    legend_ += text(x, legend_y_ + 4, words, attributes);
    legend_y_ += legend_row;
    right_ = std::max(right_, x + width_of(words));
  }

  std::string faint_lines_, lines_, points_, legend_;
  std::size_t curves_ = 0;
  double legend_y_ = top + 6, right_ = 0;
};

}  // namespace

Rendering plot(const std::vector<Result>& results, const PlotOptions& options) {
  Rendering rendering;
  std::vector<Benchmark> benchmarks = benchmarks_of(results, options.protocol);
  warn_of_several(benchmarks, rendering.warnings);
  Chart chart;
  if (options.human.value_or(std::ranges::all_of(benchmarks, &Benchmark::fits_human_point)))
    chart.add_human_point();
  for (Benchmark& benchmark : benchmarks) {
    if (benchmarks.size() > 1 || benchmark.results.front()->scores.is_crisp ||
        !benchmark.subset.empty())
      chart.add_heading(benchmark.label);
    std::ranges::stable_sort(benchmark.results, std::greater<>(),
                             [](const Result* result) { return result->scores.ods.f; });
    for (const Result* result : benchmark.results)
      chart.add_curve(*result, results.size() > colours.size());
  }
  rendering.text = chart.svg(options.title);
  return rendering;
}

}  // namespace damascene::bsds
