#pragma once
#include <string>

#include <opencv2/imgcodecs.hpp>

namespace damascene::test {

inline cv::Mat noise(int type) {
  cv::Mat picture(33, 47, type);
  cv::RNG(1).fill(picture, cv::RNG::UNIFORM, 0, 256);
  return picture;
}

inline std::string encoded(const std::string& extension, const cv::Mat& picture,
                           const std::vector<int>& settings = {}) {
  std::vector<uchar> bytes;
  cv::imencode(extension, picture, bytes, settings);
  return {bytes.begin(), bytes.end()};
}

}  // namespace damascene::test
