#include "bsds/plot.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "io/text.hpp"

namespace damascene::bsds {
namespace {

constexpr double side = 500;
constexpr double left = 60;
constexpr double top = 20;
constexpr double legend_top = top + side + 64;
constexpr double legend_row = 20;
constexpr CurvePoint human{.recall = 0.7235, .precision = 0.9014, .f = 0.803};
constexpr const char* human_colour = "#007a3d";
/// Colour-blind readers can tell these colours of Okabe and Ito's apart.
constexpr std::array colours{"#d55e00", "#0072b2", "#000000", "#e69f00", "#cc79a7", "#56b4e9"};
constexpr std::array dashes{"none", "8 4", "2 3"};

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

std::string dot(double x, double y, const char* colour) {
  return fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"4.5\" fill=\"{}\"/>\n", x, y, colour);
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

}  // namespace

std::string plot_curves(std::vector<LabelledCurve> curves) {
  std::ranges::stable_sort(curves, std::greater<>(),
                           [](const LabelledCurve& curve) { return curve.ods.f; });
  std::string svg = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} "
      "{1}\" "
      "font-family=\"sans-serif\" font-size=\"13\">\n<rect width=\"100%\" height=\"100%\" "
      "fill=\"white\"/>\n",
      left + side + 50, legend_top + legend_row * static_cast<double>(curves.size() + 1));
  svg += axes() + iso_f_curves();

  double legend_y = legend_top;
  const auto mark = [&](const CurvePoint& point, const char* colour, const std::string& label) {
    svg +=
        dot(x_of(point.recall), y_of(point.precision), colour) + dot(left + 16, legend_y, colour);
    svg += text(left + 40, legend_y + 4, fmt::format("[F = {:.3f}] {}", point.f, label));
    legend_y += legend_row;
  };
  mark(human, human_colour, "Humans on BSDS500");
  for (std::size_t i = 0; i < curves.size(); ++i) {
    const char* colour = colours[i % colours.size()];
    const std::string stroke = fmt::format(R"(stroke="{}" stroke-width="2" stroke-dasharray="{}")",
                                           colour, dashes[i / colours.size() % dashes.size()]);
    // Precision means little where hardly anything is detected.
    std::erase_if(curves[i].points, [](const CurvePoint& point) { return point.recall < 0.01; });
    svg += polyline(curves[i].points, stroke) +
           fmt::format("<path d=\"M{} {}h32\" {}/>\n", left, legend_y, stroke);
    mark(curves[i].ods, colour, curves[i].label);
  }
  return svg + "</svg>\n";
}

}  // namespace damascene::bsds
