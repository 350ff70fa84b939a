#include <fmt/format.h>

#include "core/checks.hpp"
#include "filesystem/file_bytes.hpp"
#include "layers.hpp"
#include "regions/strokes.hpp"
#include "text/escaping.hpp"

namespace damascene {
namespace detail {
namespace {

/// `content` is a list of paths, and `style` holds the attributes that they share.
std::string svg_document(const std::string& name, const Shape<2>& size, const std::string& style,
                         const std::string& content) {
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} "
      "{1}\" "
      "stroke-linejoin=\"round\" {2}>\n<title>{3}</title>\n{4}</svg>\n",
      size[1], size[0], style, xml_text(name), content);
}

std::string line_style(const Shape<2>& size, const DrawingOptions& options) {
  return fmt::format(R"(fill="none" stroke="{}" stroke-width="{:g}")",
                     options.invert ? "#fff" : "#000", line_width_for(size, options));
}

std::string path_data(const std::vector<Corner>& corners) {
  std::string data;
  for (const auto& [y, x] : corners) data += fmt::format("{}{} {}", data.empty() ? 'M' : ' ', x, y);
  return data;
}

std::string curve_data(const std::vector<Point>& line, float tolerance) {
  const std::vector<Point> chain = fit_beziers(line, tolerance);
  std::string data;
  for (std::size_t i = 0; i < chain.size(); ++i) {
    data += i == 0 ? 'M' : i % 3 == 1 ? 'C' : ' ';
    data += fmt::format("{} {}", std::round(100.0 * chain[i].x) / 100,
                        std::round(100.0 * chain[i].y) / 100);
  }
  const bool is_closed =
      chain.size() > 1 && line[0].y == line.back().y && line[0].x == line.back().x;
  return is_closed ? data + 'Z' : data;
}

}  // namespace

std::string svg_text(const std::string& name, const Layer& layer) {
  std::string paths;
  for (const auto& [properties, parts] : layer.features) {
    paths += "<path";
    for (const auto& [key, value] : properties.items())
      paths += key == "colour" ? " fill=" + value.dump()
                               : fmt::format(" data-{}=\"{}\"", key, value.dump());
    paths += " d=\"";
    for (const auto& part : parts) {
      for (const std::vector<Corner>& ring : part)
        paths += path_data(ring) + (layer.has_polygons ? "Z" : "");
    }
    paths += "\"/>\n";
  }
  return svg_document(name, layer.size, line_style(layer.size, {}), paths);
}

}  // namespace detail

void write_strokes(const std::filesystem::path& path, const std::vector<Stroke>& strokes,
                   const Shape<2>& size, const DrawingOptions& options) {
  using namespace detail;
  require(size[0] > 0 && size[1] > 0, "drawing", "the picture has no pixels");
  require_drawable(strokes, size);
  // A large picture is seen reduced, so its curves may stray farther.
  const float tolerance = line_width_for(size, {}) / 25;
  std::string paths = options.invert
                          ? "<rect width=\"100%\" height=\"100%\" fill=\"#000\" stroke=\"none\"/>\n"
                          : "";
  for (const Stroke& stroke : strokes) {
    paths += fmt::format("<path data-strength=\"{:.3f}\" stroke-opacity=\"{:.2f}\" d=\"{}\"/>\n",
                         stroke.strength, stroke.ink, curve_data(stroke.points, tolerance));
  }
  write_file(path, svg_document(path.stem().string(), size, line_style(size, options), paths));
}

void write_strokes(const std::filesystem::path& path, View<const float, 2> thin,
                   const DrawingOptions& options) {
  write_strokes(path, trace_strokes(thin, options), thin.shape(), options);
}

}  // namespace damascene
