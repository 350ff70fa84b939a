#include <map>

#include <nlohmann/json.hpp>

#include <damascene/geo.hpp>
#include <damascene/outlines.hpp>

#include "core/checks.hpp"
#include "core/file_bytes.hpp"
#include "io/text.hpp"

namespace damascene {
namespace {

using detail::json_text;
using nlohmann::ordered_json;

ordered_json coordinates_of(const Polygon& polygon, const std::array<double, 6>& t) {
  std::vector<std::vector<std::array<double, 2>>> rings;
  for (const std::vector<Corner>& corners : polygon.rings) {
    auto& ring = rings.emplace_back();
    for (const auto [y, x] : corners)
      ring.push_back({t[0] + t[1] * x + t[2] * y, t[3] + t[4] * x + t[5] * y});
    // GeoJSON's outer rings run counterclockwise, so a mirroring transform needs them reversed.
    if (t[1] * t[5] < t[2] * t[4]) std::ranges::reverse(ring);
  }
  return rings;
}

ordered_json feature_of(const RegionStatistics& region, const std::vector<Polygon>& polygons,
                        const Georeference& georeference) {
  ordered_json properties{{"label", region.label}, {"pixels", region.pixels}};
  if (!region.mean.empty()) properties["colour"] = detail::hex_of(detail::colour_of(region.mean));
  auto parts = ordered_json::array();
  for (const Polygon& polygon : polygons)
    parts.push_back(coordinates_of(polygon, georeference.transform));
  const bool is_single = polygons.size() == 1;
  return {{"type", "Feature"},
          {"properties", properties},
          {"geometry",
           {{"type", is_single ? "Polygon" : "MultiPolygon"},
            {"coordinates", is_single ? parts[0] : parts}}}};
}

}  // namespace

void write_geojson(const std::filesystem::path& path, View<const std::int32_t, 2> labels,
                   View<const float, 3> image, const Georeference& georeference) {
  detail::require(image.data() == nullptr || image.shape(2) == 1 || image.shape(2) == 3, "geojson",
                  "the image must be gray or RGB");
  std::map<std::int32_t, std::vector<Polygon>> by_label;
  for (Polygon& polygon : trace_polygons(labels))
    by_label[polygon.label].push_back(std::move(polygon));

  // The text is made feature by feature, as one JSON value would take many times its memory.
  std::string text = R"({"type":"FeatureCollection","name":)" + json_text(path.stem().string());
  const std::string& system = georeference.urn.empty() ? georeference.wkt : georeference.urn;
  if (!system.empty())
    text += R"(,"crs":)" + json_text({{"type", "name"}, {"properties", {{"name", system}}}});
  text += R"(,"features":[)";
  const char* separator = "\n";
  for (const RegionStatistics& region : measure_regions(labels, image)) {
    text += std::exchange(separator, ",\n");
    text += json_text(feature_of(region, by_label.at(region.label), georeference));
  }
  detail::write_file(path, text + "\n]}\n");
}

}  // namespace damascene
