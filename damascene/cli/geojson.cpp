#include "damascene/cli/geojson.hpp"

#include <map>

#include <nlohmann/json.hpp>

#include "io/text.hpp"
#include "regions/outlines.hpp"

namespace damascene::cli {
namespace {

using detail::json_text;
using nlohmann::ordered_json;

ordered_json coordinates_of(const detail::Polygon& polygon, const std::array<double, 6>& t) {
  std::vector<std::vector<std::array<double, 2>>> rings;
  for (const std::vector<detail::Corner>& corners : polygon.rings) {
    auto& ring = rings.emplace_back();
    for (const auto [y, x] : corners)
      ring.push_back({t[0] + t[1] * x + t[2] * y, t[3] + t[4] * x + t[5] * y});
    // Outer rings turn counterclockwise in their coordinates.
    if (t[1] * t[5] < t[2] * t[4]) std::ranges::reverse(ring);
  }
  return rings;
}

}  // namespace

std::string geojson_of(const std::string& name, LabelView labels,
                       const std::vector<Region>& regions,
                       const detail::Georeference& georeference) {
  std::map<std::int32_t, std::vector<detail::Polygon>> by_label;
  for (detail::Polygon& polygon : detail::trace_polygons(labels))
    by_label[polygon.label].push_back(std::move(polygon));
  by_label.erase(0);  // What is left out.

  // Feature by feature, as the whole would take many times its text's memory.
  std::string text = R"({"type":"FeatureCollection","name":)" + json_text(name);
  const std::string& system = georeference.urn.empty() ? georeference.wkt : georeference.urn;
  if (!system.empty())
    text += R"(,"crs":)" + json_text({{"type", "name"}, {"properties", {{"name", system}}}});
  text += R"(,"features":[)";
  for (const auto& [label, polygons] : by_label) {
    auto parts = ordered_json::array();
    for (const detail::Polygon& polygon : polygons)
      parts.push_back(coordinates_of(polygon, georeference.transform));
    const bool is_single = polygons.size() == 1;
    text += label == by_label.begin()->first ? "\n" : ",\n";
    text += json_text({{"type", "Feature"},
                       {"properties",
                        {{"label", label},
                         {"pixels", regions[label].pixels},
                         {"colour", hex_of(regions[label].mean)}}},
                       {"geometry",
                        {{"type", is_single ? "Polygon" : "MultiPolygon"},
                         {"coordinates", is_single ? parts[0] : parts}}}});
  }
  return text + "\n]}\n";
}

}  // namespace damascene::cli
