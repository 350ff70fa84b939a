#pragma once
#include <filesystem>

#include <opencv2/core.hpp>

#include <damascene/view.hpp>

namespace damascene::detail {

struct Decoded {
  /// The samples are upright and unscaled: gray or BGR, then alpha if the file has it.
  cv::Mat samples;
  /// White has this value, which is 1 for floats and 0 (unknown) for signed integers.
  float maximum;
  bool is_jpeg;

  int colours() const { return samples.channels() < 3 ? 1 : 3; }
  bool has_alpha() const { return samples.channels() > colours(); }
};

/// An image of more than `max_pixels` is refused before it is decoded.
Decoded decode_image(const std::filesystem::path& path, Index max_pixels);

}  // namespace damascene::detail
