#include <fmt/format.h>

#include "filesystem/file_bytes.hpp"
#include "layers.hpp"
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

template <class Points>
std::string path_data(const Points& points) {
  std::string data;
  for (const auto& [y, x] : points)
    data += fmt::format("{}{} {}", data.empty() ? 'M' : ' ', std::round(10.0 * x) / 10,
                        std::round(10.0 * y) / 10);
  return data;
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

void write_strokes(const std::filesystem::path& path, View<const float, 2> thin,
                   const DrawingOptions& options) {
  using namespace detail;
  std::string paths = options.invert
                          ? "<rect width=\"100%\" height=\"100%\" fill=\"#000\" stroke=\"none\"/>\n"
                          : "";
  for (const Stroke& stroke : trace_strokes(thin, options)) {
    paths += fmt::format("<path data-strength=\"{:.3f}\" stroke-opacity=\"{:.2f}\" d=\"{}\"/>\n",
                         stroke.strength, stroke.ink, path_data(stroke.points));
  }
  write_file(path, svg_document(path.stem().string(), thin.shape(),
                                line_style(thin.shape(), options), paths));
}

}  // namespace damascene
