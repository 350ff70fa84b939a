// These functions read and write images as the program does: with their bands, empty pixels, pages
// and place on a map. What `io.hpp` says of views, errors and `-` holds here too.
#pragma once
#include <vector>

#include <damascene/geo.hpp>
#include <damascene/io.hpp>
#include <damascene/model.hpp>

namespace damascene {

struct RasterOptions {
  /// By default the range is the model's. Without one, integers span their type or are stretched,
  /// and floats must lie in [0, 1].
  std::optional<ValueRange> range;
  /// The bands count from 1. By default they are the model's, or the file's red, green and blue,
  /// or else its first three, or else its first.
  std::vector<int> bands;
  bool all_bands = false;  ///< If no bands are named, all but alpha are read, the colours first.
  /// The page counts from 1. A stack is refused without it.
  std::optional<Index> page;
  /// The pixels that are black or empty in this picture or `.npy` file are masked too.
  std::filesystem::path mask;
  Index max_pixels = default_max_pixels;
  /// The image is read for this model. By default the built-in models' rules apply, but a gray PNG
  /// of 16 bits, which may be a map, keeps its values until a detector takes it.
  std::optional<Model> model;
};

struct Raster {
  /// The pixels are [y][x][band] in [0, 1], and 0 where they are left out. A transparent picture
  /// lies on a plain ground.
  Array<float, 3> pixels;
  /// The mask is 0 where nodata, NaN, a mask band or a georeferenced raster's alpha leaves a pixel
  /// out. It is empty if none is.
  Array<std::uint8_t, 2> mask;
  std::optional<Georeference> georeference;
  Index pages = 1;                    ///< The file has this many pages.
  std::vector<std::string> warnings;  ///< Show these to the user.
};

/// Reads one page of an image, upright. JPEG 2000, HEIC and AVIF need GDAL.
Raster read_raster(const std::filesystem::path& path, const RasterOptions& options = {});

/// Counts a stack's pages, from its headers. Any other image has one.
Index count_pages(const std::filesystem::path& path);

/// Writes a map as `write_map` does, with its georeference: in a TIFF's tags, or else in a world
/// file and an `.aux.xml`. Such files of an earlier map are removed. A TIFF gets `mask` [y][x] as
/// its mask band, if the build has GDAL.
void write_raster(const std::filesystem::path& path, View<const float, 2> map, MapFormat format,
                  const std::optional<Georeference>& georeference,
                  View<const std::uint8_t, 2> mask = {});

}  // namespace damascene
