#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <opencv2/imgcodecs.hpp>

#include "core/checks.hpp"
#include "core/context_state.hpp"
#include "io/files.hpp"
#include "io/map_files.hpp"
#include "io/text.hpp"
#include "pixels.hpp"

namespace damascene {
namespace detail {
namespace {

namespace fs = std::filesystem;

/// Returns a matrix of `sample(y, x, channel)`, with the channels in OpenCV's order.
template <class Sample, class Read>
cv::Mat to_matrix(const Shape<2>& size, int channels, const Read& sample) {
  cv::Mat matrix(static_cast<int>(size[0]), static_cast<int>(size[1]),
                 CV_MAKETYPE(cv::DataType<Sample>::depth, channels));
  for (int y = 0; y < matrix.rows; ++y) {
    auto* out = matrix.ptr<Sample>(y);
    for (int x = 0; x < matrix.cols; ++x) {
      for (int channel = 0; channel < channels; ++channel)
        *out++ =
            static_cast<Sample>(sample(y, x, static_cast<int>(opencv_channel(channel, channels))));
    }
  }
  return matrix;
}

template <class Read>
cv::Mat to_integers(const Shape<2>& size, int channels, MapFormat format, const Read& sample) {
  return format == MapFormat::png16 ? to_matrix<std::uint16_t>(size, channels, sample)
                                    : to_matrix<std::uint8_t>(size, channels, sample);
}

int to_level(float strength, MapFormat format) {
  const double maximum = format == MapFormat::png16 ? 65535 : 255;
  return static_cast<int>(std::floor(clamp_to_unit(strength) * maximum + 0.5));
}

cv::Mat to_floats(View<const float, 2> plane) {
  return to_matrix<float>(plane.shape(), 1,
                          [&](int y, int x, int /*channel*/) { return plane(y, x); });
}

cv::Mat to_levels(View<const float, 3> picture, MapFormat format) {
  return to_integers(
      {picture.shape(0), picture.shape(1)}, static_cast<int>(picture.shape(2)), format,
      [&](int y, int x, int channel) { return to_level(picture(y, x, channel), format); });
}

void write_encoded(const fs::path& path, const cv::Mat& matrix, MapFormat format) {
  std::vector<uchar> bytes;
  if (!cv::imencode(extension_of(format), matrix, bytes))
    throw_file_error(path, "the image cannot be encoded");
  write_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

bool holds_integers(MapFormat format) {
  return format == MapFormat::pgm || format == MapFormat::png || format == MapFormat::png16;
}

}  // namespace

const std::vector<std::string>& format_names() {
  static const std::vector<std::string> names{"pgm", "png", "png16", "tiff", "npy", "mat"};
  return names;
}

MapFormat format_named(std::string_view name) {
  const auto found = std::ranges::find(format_names(), name);
  if (found == format_names().end()) {
    throw InvalidArgument(fmt::format("the format must be one of {}, but is '{}'",
                                      fmt::join(format_names(), ", "), name));
  }
  return static_cast<MapFormat>(found - format_names().begin());
}

const char* extension_of(MapFormat format) {
  constexpr const char* extensions[] = {".pgm", ".png", ".png", ".tiff", ".npy", ".mat"};
  return extensions[static_cast<int>(format)];
}

void write_labels(const fs::path& path, View<const std::uint8_t, 2> labels, MapFormat format) {
  const auto label = [&](int y, int x, int /*channel*/) { return labels(y, x); };
  if (holds_integers(format))
    return write_encoded(path, to_integers(labels.shape(), 1, format, label), format);
  const cv::Mat floats = to_matrix<float>(labels.shape(), 1, label);
  write_map(path, {floats.ptr<float>(), labels.shape()}, format);
}

void write_regions(const fs::path& path, View<const std::int32_t, 2> labels, MapFormat format) {
  if (format == MapFormat::npy) return write_npy(path, labels);
  const auto label = [&](int y, int x, int /*channel*/) { return labels(y, x); };
  write_encoded(path,
                format == MapFormat::png16 ? to_matrix<std::uint16_t>(labels.shape(), 1, label)
                                           : to_matrix<std::int32_t>(labels.shape(), 1, label),
                format);
}

void write_stack(const fs::path& path, View<const float, 3> stack, MapFormat format) {
  require(!holds_integers(format), "io", "a stack needs the format npy, tiff or mat");
  if (format == MapFormat::npy) return write_npy(path, stack, true);
  if (format == MapFormat::mat) return write_mat(path, stack);
  std::vector<cv::Mat> pages;
  for (Index plane = 0; plane < stack.shape(0); ++plane) pages.push_back(to_floats(stack[plane]));
  write_by_rename(
      path, [&](const fs::path& partial) { return cv::imwritemulti(partial.string(), pages); },
      ".tiff");
}

void write_picture(const fs::path& path, View<const float, 3> picture, MapFormat format) {
  write_encoded(path, to_levels(picture, format), format);
}

std::string data_url_of(View<const float, 3> picture) {
  constexpr Index longest_jpeg_side = 65500;
  const bool is_jpeg = larger(picture.shape(0), picture.shape(1)) <= longest_jpeg_side;
  std::vector<uchar> bytes;
  cv::imencode(is_jpeg ? ".jpg" : ".png", to_levels(picture, MapFormat::png), bytes);
  return (is_jpeg ? "data:image/jpeg;base64," : "data:image/png;base64,") + base64_of(bytes);
}

}  // namespace detail

void write_map(const std::filesystem::path& path, View<const float, 2> map, MapFormat format) {
  using namespace detail;
  require(!map.empty() && map.memory() == Memory::host, "io",
          "the map must hold pixels in host memory");
  if (format == MapFormat::npy) return write_npy(path, as_stack(map), false);
  if (format == MapFormat::mat) return write_mat(path, as_stack(map));
  const auto level = [&](int y, int x, int /*channel*/) { return to_level(map(y, x), format); };
  write_encoded(
      path, holds_integers(format) ? to_integers(map.shape(), 1, format, level) : to_floats(map),
      format);
}

}  // namespace damascene
