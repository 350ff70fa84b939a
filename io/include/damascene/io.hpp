// These functions read images and write maps. Views lie in host memory. A file appears whole or not
// at all, and every failure is a `FileError` that names the file and the cause. The path `-` is
// stdin or stdout.
#pragma once
#include <filesystem>

#include <damascene/array.hpp>

namespace damascene {

inline constexpr Index default_max_pixels = 250'000'000;

/// Reads an image as [y][x][channel], gray or RGB, in [0, 1]. The content decides the format, not
/// the name, and the image is turned upright. A larger image than `max_pixels` is refused before it
/// is decoded, and so is a stack. These are the `pixels` of `read_raster`, which has all options.
Array<float, 3> read_image(const std::filesystem::path& path,
                           Index max_pixels = default_max_pixels);

enum class MapFormat {
  pgm,    ///< A pixel is round(255 x strength), with the strength clamped to [0, 1].
  png,    ///< The pixels are those of `pgm`.
  png16,  ///< A pixel is round(65535 x strength), with the same clamping.
  tiff,   ///< The pixels are float32.
  npy,    ///< The array is float32, in row-major order.
  mat,    ///< The variable `map` has MATLAB's class `single`.
  jpeg,   ///< The pixels come close to those of `pgm`. This is for looking at, not for scoring.
  webp,   ///< The pixels are those of `pgm`, without loss.
};

void write_map(const std::filesystem::path& path, View<const float, 2> map, MapFormat format);

}  // namespace damascene
