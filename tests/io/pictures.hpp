#pragma once
#include <string>

#include <opencv2/imgcodecs.hpp>

#include "io/georeference.hpp"
#include "tests/support/support.hpp"

#define NEEDS_GDAL() \
  if (!::damascene::detail::has_gdal) GTEST_SKIP() << "built without GDAL"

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

/// Returns the PNG with one more chunk, right after its header.
inline std::string with_chunk(std::string png, const std::string& type, const std::string& data) {
  const auto big_endian = [](std::size_t value) {
    std::string bytes;
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(value >> shift);
    return bytes;
  };
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : type + data) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc % 2 == 1 ? 0xedb88320 : 0);
  }
  return png.insert(33, big_endian(data.size()) + type + data + big_endian(~crc));
}

}  // namespace damascene::test
