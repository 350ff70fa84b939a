#pragma once
#include "raster_file.hpp"

namespace damascene::detail {

/// Reads the mask of an image's page from a lossless picture or a `.npy` file. It is 0 where the
/// file is black or empty.
/// @throws FileError if it does not fit the image, or cannot be meant as a mask.
Array<std::uint8_t, 2> read_mask(const std::filesystem::path& path, const RasterFile& image);

}  // namespace damascene::detail
