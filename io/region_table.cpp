#include <cmath>
#include <map>

#include <fmt/format.h>

#include <damascene/outlines.hpp>
#include <damascene/vectors.hpp>

#include "core/file_bytes.hpp"
#include "io/georeference.hpp"

namespace damascene {

void write_region_table(const std::filesystem::path& path, View<const std::int32_t, 2> labels,
                        const Hierarchy& hierarchy, View<const float, 3> bands,
                        const std::optional<Georeference>& georeference) {
  struct Rim {
    double sum = 0, length = 0;
  };
  std::map<std::int32_t, Rim> rims;
  for (const Adjacency& pair : adjacent_regions(labels, hierarchy)) {
    for (const std::int32_t label : pair.labels) {
      rims[label].sum += pair.strength * static_cast<double>(pair.length);
      rims[label].length += static_cast<double>(pair.length);
    }
  }

  const detail::Placement placement(georeference.value_or(Georeference()));
  const auto areas = georeference ? detail::ground_areas(labels, *georeference) : std::nullopt;
  const auto field = [](double value) {
    return std::isnan(value) ? "," : fmt::format(",{:.7g}", value);
  };

  std::string text = "label,pixels,x,y,width,height,centre_x,centre_y,border_strength";
  if (georeference) text += ",map_area,map_x,map_y";
  for (Index band = 0; band < bands.shape(2); ++band) text += fmt::format(",mean_{}", band + 1);
  if (areas) text += ",area_m2";
  for (const auto& [label, pixels, box, centroid, means] : measure_regions(labels, bands)) {
    const double y = centroid[0] + 0.5, x = centroid[1] + 0.5;
    const Rim rim = rims[label];
    text += fmt::format("\n{},{},{},{},{},{},{:.2f},{:.2f},{}", label, pixels, box.x, box.y,
                        box.width, box.height, x, y,
                        rim.length > 0 ? fmt::format("{:.4f}", rim.sum / rim.length) : "");
    if (georeference) {
      const auto [east, north] = placement.on_map(y, x);
      const double pixel_area = std::abs(placement.signed_pixel_area);
      text += fmt::format(",{:.10g},{:.12g},{:.12g}", static_cast<double>(pixels) * pixel_area,
                          east, north);
    }
    for (const double mean : means) text += field(mean);
    if (areas) text += field(areas->at(label));
  }
  detail::write_file(path, text + '\n');
}

}  // namespace damascene
