#pragma once
#include <opencv2/core.hpp>

#include "io/map_files.hpp"

namespace damascene::detail::gdal {

/// Writes one page, whose colours are in OpenCV's order, with the file's georeference and mask.
void write_tiff(const MapFile& file, const cv::Mat& page, std::optional<double> nodata);

}  // namespace damascene::detail::gdal
