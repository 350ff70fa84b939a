#include <cmath>
#include <map>

#include <fmt/format.h>

#include <damascene/outlines.hpp>
#include <damascene/vectors.hpp>

#include "filesystem/file_bytes.hpp"
#include "io/georeference.hpp"

namespace damascene {

void write_region_table(const std::filesystem::path& path, View<const std::int32_t, 2> labels,
                        const Hierarchy& hierarchy, View<const float, 3> bands,
                        const std::optional<Georeference>& georeference) {
  struct Border {
    double sum = 0, length = 0;
  };
  std::map<std::int32_t, Border> borders;
  for (const Adjacency& pair : adjacent_regions(labels, hierarchy)) {
    for (const std::int32_t label : pair.labels) {
      borders[label].sum += pair.strength * static_cast<double>(pair.length);
      borders[label].length += static_cast<double>(pair.length);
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
    const Border border = borders[label];
    text += fmt::format("\n{},{},{},{},{},{},{:.2f},{:.2f},{}", label, pixels, box.x, box.y,
                        box.width, box.height, x, y,
                        border.length > 0 ? fmt::format("{:.4f}", border.sum / border.length) : "");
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
