#pragma once
#include <optional>
#include <string>

#include <opencv2/core.hpp>

namespace damascene::detail {

/// Returns the PNG file of a matrix with 8 or 16 bits and 1, 3 or 4 channels, in OpenCV's order.
/// Returns nothing for a huge picture, or one that libpng would make much smaller.
std::optional<std::string> quick_png_of(const cv::Mat& picture);

}  // namespace damascene::detail
