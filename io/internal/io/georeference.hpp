// Images without tags for a georeference keep it in a world file and an `.aux.xml` beside them.
#pragma once
#include <filesystem>
#include <optional>

#include <damascene/geo.hpp>

namespace damascene::detail {

inline constexpr bool has_gdal = DAMASCENE_WITH_GDAL;

void write_sidecars(const std::filesystem::path& image, const Georeference& georeference);
/// Removes the files that describe an earlier image of this name, unless another image shares them.
void remove_sidecars(const std::filesystem::path& image);

namespace gdal {
std::optional<Georeference> read_georeference(const std::filesystem::path& image);
}  // namespace gdal

}  // namespace damascene::detail
