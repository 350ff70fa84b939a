#include "io/georeference.hpp"
#include "layers.hpp"
#include "text/escaping.hpp"

namespace damascene::detail {
namespace {

using nlohmann::ordered_json;

ordered_json geometry_of(const Feature& feature, bool is_polygon, const Placement& placement) {
  std::vector<std::vector<std::vector<std::array<double, 2>>>> parts;
  for (const auto& part : feature.parts) {
    auto& rings = parts.emplace_back();
    for (const std::vector<Corner>& corners : part) {
      auto& ring = rings.emplace_back();
      for (const auto [y, x] : corners) ring.push_back(placement.on_map(y, x));
      // GeoJSON's outer rings run counterclockwise, so a mirroring transform needs them reversed.
      if (is_polygon && placement.signed_pixel_area < 0) std::ranges::reverse(ring);
    }
  }
  if (!is_polygon) return {{"type", "LineString"}, {"coordinates", parts[0][0]}};
  if (parts.size() == 1) return {{"type", "Polygon"}, {"coordinates", parts[0]}};
  return {{"type", "MultiPolygon"}, {"coordinates", parts}};
}

}  // namespace

std::string geojson_text(const std::string& name, const Layer& layer,
                         const Georeference& georeference) {
  // The text is made feature by feature, as one JSON value would take many times its memory.
  std::string text = R"({"type":"FeatureCollection","name":)" + json_text(name);
  const std::string& system = georeference.urn.empty() ? georeference.wkt : georeference.urn;
  if (!system.empty())
    text += R"(,"crs":)" + json_text({{"type", "name"}, {"properties", {{"name", system}}}});
  text += R"(,"features":[)";
  const Placement placement(georeference);
  const char* separator = "\n";
  for (const Feature& feature : layer.features) {
    text += std::exchange(separator, ",\n");
    text += json_text({{"type", "Feature"},
                       {"properties", feature.properties},
                       {"geometry", geometry_of(feature, layer.has_polygons, placement)}});
  }
  return text + "\n]}\n";
}

}  // namespace damascene::detail
