// These functions read and write images as the program does: with their bands, empty pixels, pages
// and place on a map. What `io.hpp` says of views, errors and `-` holds here too.
#pragma once
#include <vector>

#include <damascene/geo.hpp>
#include <damascene/io.hpp>

namespace damascene {

/// A `ValueRange` gives the stored values that stand for black and white. Those beyond are clamped.
/// If the two are equal, the valid pixels' minimum and maximum serve.
struct ValueRange {
  double low = 0;
  double high = 0;
  /// The two are percentiles of the valid pixels, from 0 to 100, and each band has its own values.
  bool in_percent = false;
};

struct RasterOptions {
  /// By default integers span their type, and floats must lie in [0, 1].
  std::optional<ValueRange> range;
  /// The bands count from 1. By default they are the file's red, green and blue, or else its first
  /// three, or else its first.
  std::vector<int> bands;
  bool all_bands = false;  ///< If no bands are named, all but alpha are read, the colours first.
  /// The page counts from 1. By default it is the first, with a warning if there are more.
  std::optional<Index> page;
  /// The pixels that are black or empty in this picture or `.npy` file are masked too.
  std::filesystem::path mask;
  Index max_pixels = default_max_pixels;
};

struct Raster {
  Array<float, 3> pixels;  ///< The pixels are [y][x][band] in [0, 1], and 0 where masked.
  /// The mask is 0 where alpha, nodata, NaN or a mask band leaves a pixel out. It is empty if all
  /// pixels are valid.
  Array<std::uint8_t, 2> mask;
  std::optional<Georeference> georeference;
  Index pages = 1;                    ///< The file has this many pages.
  std::vector<std::string> warnings;  ///< Show these to the user.
};

/// Reads one page of an image, upright. JPEG 2000, HEIC, AVIF and some kinds of TIFF need GDAL.
Raster read_raster(const std::filesystem::path& path, const RasterOptions& options = {});

/// Writes a map as `write_map` does, with its georeference: in a TIFF's tags, or else in a world
/// file and an `.aux.xml`. Such files of an earlier map are removed. A TIFF gets `mask` [y][x] as
/// its mask band, if the build has GDAL.
void write_raster(const std::filesystem::path& path, View<const float, 2> map, MapFormat format,
                  const std::optional<Georeference>& georeference,
                  View<const std::uint8_t, 2> mask = {});

}  // namespace damascene
