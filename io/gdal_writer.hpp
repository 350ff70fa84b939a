#pragma once
#include "bitmap.hpp"
#include "io/map_files.hpp"

namespace damascene::detail::gdal {

/// Writes one page with the file's georeference and mask.
void write_tiff(const MapFile& file, const Bitmap& page, std::optional<double> nodata);

}  // namespace damascene::detail::gdal
