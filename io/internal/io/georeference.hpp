// These functions write images with their georeference.
#pragma once
#include <filesystem>
#include <functional>
#include <optional>

#include <damascene/geo.hpp>
#include <damascene/io.hpp>

namespace damascene::detail {

inline constexpr bool reads_geotiff = DAMASCENE_WITH_GDAL;

/// Calls `write` to write an image, which appears only once its georeference is in place: in a
/// TIFF's tags, or else in a world file and an `.aux.xml`. Arrays (`npy`, `mat`) get none.
void write_georeferenced(const std::filesystem::path& image, MapFormat format,
                         const std::optional<Georeference>& georeference,
                         const std::function<void(const std::filesystem::path&)>& write);

namespace gdal {
std::optional<Georeference> read(const std::filesystem::path& image);
bool embed(const std::filesystem::path& tiff, const Georeference& georeference);
}  // namespace gdal

}  // namespace damascene::detail
