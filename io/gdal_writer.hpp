#pragma once
#include <opencv2/core.hpp>

#include "io/map_files.hpp"

namespace damascene::detail::gdal {

/// Writes the pages, whose colours are in OpenCV's order, with the file's georeference and masks.
void write_tiff(const MapFile& file, const std::vector<cv::Mat>& pages,
                std::optional<double> nodata);

}  // namespace damascene::detail::gdal
