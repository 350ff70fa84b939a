// Image and map files. Views lie in host memory. A file appears whole or not at all, and every
// failure is a `FileError` that names the file and the cause.
#pragma once
#include <filesystem>

#include <damascene/array.hpp>

namespace damascene {

/// Reads a PNM, PNG, JPEG, TIFF, BMP or WebP file as [y][x][channel], gray or RGB, in [0, 1].
/// The content decides the format, not the name. A JPEG is turned upright; alpha is ignored.
Array<float, 3> read_image(const std::filesystem::path& path);

enum class MapFormat {
  pgm,    ///< round(255 x strength), with the strength clamped to [0, 1].
  png,    ///< Likewise.
  png16,  ///< round(65535 x strength).
  tiff,   ///< float32.
  npy,    ///< float32, rows first.
  mat,    ///< MATLAB's `single`, in the variable `map`.
};

void write_map(const std::filesystem::path& path, View<const float, 2> map, MapFormat format);

}  // namespace damascene
