#include <map>

#include "core/checks.hpp"
#include "filesystem/file_bytes.hpp"
#include "io/map_files.hpp"
#include "layers.hpp"
#include "text/escaping.hpp"

namespace damascene {
namespace {

void write_layer(const std::filesystem::path& path, const detail::Layer& layer,
                 const VectorOptions& options) {
  const std::string name = path.stem().string();
  if (options.format == VectorFormat::svg) return detail::write_file(path, svg_text(name, layer));
  if (options.format == VectorFormat::gpkg)
    return detail::write_geopackage(path, layer, options.georeference);
  detail::write_file(path, geojson_text(name, layer, options.georeference));
}

}  // namespace

const std::vector<std::string>& detail::vector_format_names() {
  static const std::vector<std::string> names{"geojson", "gpkg", "svg"};
  return names;
}

VectorFormat detail::vector_format_named(std::string_view name) {
  return static_cast<VectorFormat>(require_choice("the format", name, vector_format_names()));
}

void write_polygons(const std::filesystem::path& path, View<const std::int32_t, 2> labels,
                    View<const float, 3> image, const VectorOptions& options) {
  detail::require(image.data() == nullptr || image.shape(2) == 1 || image.shape(2) == 3, "polygons",
                  "the image must be gray or RGB");
  std::map<std::int32_t, decltype(detail::Feature::parts)> by_label;
  for (Polygon& polygon : trace_polygons(labels, options.simplify))
    by_label[polygon.label].push_back(std::move(polygon.rings));
  detail::Layer layer{true, labels.shape()};
  for (const RegionStatistics& region : measure_regions(labels, image)) {
    nlohmann::ordered_json properties{{"label", region.label}, {"pixels", region.pixels}};
    if (!region.mean.empty()) properties["colour"] = detail::hex_of(detail::colour_of(region.mean));
    layer.features.push_back({std::move(properties), std::move(by_label.at(region.label))});
  }
  write_layer(path, layer, options);
}

void write_borders(const std::filesystem::path& path, View<const std::int32_t, 2> labels,
                   const Hierarchy& hierarchy, const VectorOptions& options) {
  detail::Layer layer{false, labels.shape()};
  for (BorderLine& line : trace_borders(labels, hierarchy, options.simplify)) {
    const double strength = std::round(1e4 * line.strength) / 1e4;
    layer.features.push_back({{{"left", line.left}, {"right", line.right}, {"strength", strength}},
                              {{std::move(line.corners)}}});
  }
  write_layer(path, layer, options);
}

}  // namespace damascene
