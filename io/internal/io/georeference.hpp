// Images without tags for a georeference keep it in a world file and an `.aux.xml` beside them.
#pragma once
#include <filesystem>
#include <optional>

#include <damascene/geo.hpp>

namespace damascene::detail {

inline constexpr bool has_gdal = DAMASCENE_WITH_GDAL;

/// Returns the east and north coordinates of a point, which is given in pixels.
inline std::array<double, 2> on_map(const Georeference& place, double y, double x) {
  const std::array<double, 6>& t = place.transform;
  return {t[0] + t[1] * x + t[2] * y, t[3] + t[4] * x + t[5] * y};
}

/// Returns a pixel's area in map units, which is negative if the transform mirrors.
inline double signed_pixel_area(const Georeference& place) {
  const std::array<double, 6>& t = place.transform;
  return t[1] * t[5] - t[2] * t[4];
}

std::optional<std::filesystem::path> find_world_file(const std::filesystem::path& image);

void write_sidecars(const std::filesystem::path& image, const Georeference& georeference);
/// Removes the files that describe an earlier image of this name, unless another image shares them.
void remove_sidecars(const std::filesystem::path& image);

namespace gdal {
std::optional<Georeference> read_georeference(const std::filesystem::path& image);
}  // namespace gdal

}  // namespace damascene::detail
