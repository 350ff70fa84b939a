// Each vector format writes the same features.
#pragma once
#include <nlohmann/json.hpp>

#include <damascene/outlines.hpp>
#include <damascene/vectors.hpp>

namespace damascene::detail {

struct Feature {
  nlohmann::ordered_json properties;
  /// Each part has a polygon's rings. A line is the only ring of the only part.
  std::vector<std::vector<std::vector<Corner>>> parts;
};

struct Layer {
  bool has_polygons;
  Shape<2> size;
  std::vector<Feature> features;
};

std::string geojson_text(const std::string& name, const Layer& layer,
                         const Georeference& georeference);
std::string svg_text(const std::string& name, const Layer& layer);
void write_geopackage(const std::filesystem::path& path, const Layer& layer,
                      const Georeference& georeference);

}  // namespace damascene::detail
