// Where an image lies on a map.
#pragma once
#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include <damascene/io.hpp>

namespace damascene::detail {

inline constexpr bool reads_geotiff = DAMASCENE_WITH_GDAL;

struct Georeference {
  /// The corner (y, x) lies at t0 + t1 x + t2 y east, and t3 + t4 x + t5 y north.
  std::array<double, 6> transform{0, 1, 0, 0, 0, 1};
  std::string wkt;  ///< The coordinate system, if it is known.
  std::string urn;  ///< Its name, if it has one.
};

/// From a GeoTIFF's tags, or else from a world file and a `.prj` beside the image.
/// @throws FileError if the world file is damaged.
std::optional<Georeference> read_georeference(const std::filesystem::path& image);

/// Has `write` write an image, which appears only once its georeference is in place: in a TIFF's
/// tags, or else in a world file and an `.aux.xml`. Arrays (`npy`, `mat`) get none.
void write_georeferenced(const std::filesystem::path& image, MapFormat format,
                         const std::optional<Georeference>& georeference,
                         const std::function<void(const std::filesystem::path&)>& write);

namespace gdal {
std::optional<Georeference> read(const std::filesystem::path& image);
bool embed(const std::filesystem::path& tiff, const Georeference& georeference);
}  // namespace gdal

}  // namespace damascene::detail
