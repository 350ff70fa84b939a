#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <opencv2/imgcodecs.hpp>

#include "core/checks.hpp"
#include "core/context_state.hpp"
#include "core/instruction_set.hpp"
#include "core/portable.hpp"
#include "gdal_writer.hpp"
#include "io/files.hpp"
#include "io/frames.hpp"
#include "io/georeference.hpp"
#include "io/page_writer.hpp"
#include "png_encoder.hpp"
#include "text/escaping.hpp"

namespace damascene {
namespace detail {
namespace {

/// OpenCV's order is blue, green, red, alpha.
constexpr int opencv_channel(int channel, int channels) {
  return channels >= 3 && channel < 3 ? 2 - channel : channel;
}

/// Returns a matrix of `sample(y, x, channel)`, with the channels in OpenCV's order.
template <class Sample, class Read>
cv::Mat to_matrix(const Shape<2>& size, int channels, const Read& sample) {
  cv::Mat matrix(static_cast<int>(size[0]), static_cast<int>(size[1]),
                 CV_MAKETYPE(cv::DataType<Sample>::depth, channels));
  for (int y = 0; y < matrix.rows; ++y) {
    auto* out = matrix.ptr<Sample>(y);
    for (int x = 0; x < matrix.cols; ++x) {
      for (int channel = 0; channel < channels; ++channel)
        *out++ = static_cast<Sample>(sample(y, x, opencv_channel(channel, channels)));
    }
  }
  return matrix;
}

template <class Read>
cv::Mat to_integers(const Shape<2>& size, int channels, MapFormat format, const Read& sample) {
  return format == MapFormat::png16 ? to_matrix<std::uint16_t>(size, channels, sample)
                                    : to_matrix<std::uint8_t>(size, channels, sample);
}

int rounded_level(float clamped, double maximum) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): The value is not negative, and `floor` is a call.
  return static_cast<int>(clamped * maximum + 0.5);
}

int to_level(float strength, MapFormat format) {
  return rounded_level(clamp_to_unit(strength), format == MapFormat::png16 ? 65535 : 255);
}

DAMASCENE_PORTABLE void round_to_bytes(View<const float, 2> map, std::uint8_t* levels) {
  const Index width = map.shape(1), step = map.stride(1);
  // GCC vectorises the clamping and the rounding only in loops of their own.
  constexpr Index piece = 256;
  std::array<float, piece> clamped;
  for (Index y = 0; y < map.shape(0); ++y) {
    for (Index left = 0; left < width; left += piece) {
      const float* strengths = &map(y, left);
      const Index count = min(piece, width - left);
      for (Index x = 0; x < count; ++x) clamped[x] = clamp_to_unit(strengths[x * step]);
      for (Index x = 0; x < count; ++x)
        *levels++ = static_cast<std::uint8_t>(rounded_level(clamped[x], UINT8_MAX));
    }
  }
}

/// Writes the map's 8-bit levels, row after row.
void write_byte_levels(View<const float, 2> map, std::uint8_t* levels) {
  vectorised<InstructionSet::avx2>([&](auto /*unit*/) { round_to_bytes(map, levels); });
}

cv::Mat to_levels(View<const float, 3> picture, MapFormat format) {
  return to_integers(
      {picture.shape(0), picture.shape(1)}, static_cast<int>(picture.shape(2)), format,
      [&](int y, int x, int channel) { return to_level(picture(y, x, channel), format); });
}

void write_encoded(const MapFile& file, std::string_view bytes) {
  write_file(file.path, bytes, [&](bool replaces_a_file) {
    // An earlier map may have got sidecars since its folder was looked at.
    if (file.georeference || file.folder_may_hold_sidecars || replaces_a_file) renew_sidecars(file);
  });
}

void write_page(const MapFile& file, const cv::Mat& page, std::optional<double> nodata = {}) {
  if constexpr (has_gdal) {
    if (file.format == MapFormat::tiff) return gdal::write_tiff(file, page, nodata);
  }
  if (file.format == MapFormat::png || file.format == MapFormat::png16) {
    if (const auto png = quick_png_of(page)) return write_encoded(file, *png);
  }
  std::vector<uchar> bytes;
  if (!cv::imencode(extension_of(file.format), page, bytes))
    throw_file_error(file.path, "the image cannot be encoded");
  write_encoded(file, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

/// Only the TIFFs of one page need GDAL, which gives them tiles.
bool goes_page_by_page(MapFormat format, bool is_stack) {
  return holds_stacks(format) && (is_stack || format != MapFormat::tiff || !has_gdal);
}

template <class T>
void write_pages(const MapFile& file, View<const T, 3> pages, bool is_stack) {
  const std::unique_ptr<PageWriter> writer = page_writer(
      file, {pages.shape(0), {pages.shape(1), pages.shape(2)}, std::is_integral_v<T>, is_stack});
  for (Index page = 0; page < pages.shape(0); ++page) writer->add(pages[page], file.mask);
  writer->finish();
}

void check_map(View<const float, 2> map) {
  require(!map.empty() && map.memory() == Memory::host, "io",
          "the map must hold pixels in host memory");
}

}  // namespace

const std::vector<std::string>& format_names() {
  static const std::vector<std::string> names{"pgm", "png", "png16", "tiff", "npy", "mat"};
  return names;
}

MapFormat format_named(std::string_view name) {
  return static_cast<MapFormat>(require_choice("the format", name, format_names()));
}

const char* extension_of(MapFormat format) {
  constexpr const char* extensions[] = {".pgm", ".png", ".png", ".tiff", ".npy", ".mat"};
  return extensions[static_cast<int>(format)];
}

bool holds_stacks(MapFormat format) {
  return format == MapFormat::tiff || format == MapFormat::npy || format == MapFormat::mat;
}

void write_strengths(const MapFile& file, View<const float, 3> pages, bool is_stack) {
  require(!is_stack || holds_stacks(file.format), "io",
          "a stack needs the format npy, tiff or mat");
  if (goes_page_by_page(file.format, is_stack)) return write_pages(file, pages, is_stack);
  const View<const float, 2> map = pages[0];
  const auto value = [&](int y, int x, int /*channel*/) { return map(y, x); };
  const auto level = [&](int y, int x, int /*channel*/) {
    return to_level(map(y, x), file.format);
  };
  if (file.format == MapFormat::tiff)
    return write_page(file, to_matrix<float>(map.shape(), 1, value));
  if (file.format == MapFormat::png16)
    return write_page(file, to_matrix<std::uint16_t>(map.shape(), 1, level));
  const cv::Mat levels(static_cast<int>(map.shape(0)), static_cast<int>(map.shape(1)), CV_8U);
  write_byte_levels(map, levels.data);
  write_page(file, levels);
}

void write_labels(const MapFile& file, View<const std::uint8_t, 2> labels) {
  if (holds_stacks(file.format))
    return write_strengths(file, as_stack(converted<float>(labels).view()), false);
  const auto label = [&](int y, int x, int /*channel*/) { return labels(y, x); };
  write_page(file, to_integers(labels.shape(), 1, file.format, label));
}

void write_regions(const MapFile& file, View<const std::int32_t, 2> labels) {
  if (goes_page_by_page(file.format, false)) return write_pages(file, as_stack(labels), false);
  const auto label = [&](int y, int x, int /*channel*/) { return labels(y, x); };
  write_page(file,
             file.format == MapFormat::png16 ? to_matrix<std::uint16_t>(labels.shape(), 1, label)
                                             : to_matrix<std::int32_t>(labels.shape(), 1, label),
             0);
}

void write_picture(const MapFile& file, View<const float, 3> picture) {
  write_page(file, to_levels(picture, file.format));
}

std::string pgm_frame(View<const float, 2> map) {
  const auto [height, width] = map.shape();
  std::string frame = fmt::format("P5\n{} {}\n255\n", width, height);
  frame.resize(frame.size() + map.size());
  write_byte_levels(map, reinterpret_cast<std::uint8_t*>(&frame[frame.size() - map.size()]));
  return frame;
}

std::string data_url_of(View<const float, 3> picture) {
  constexpr Index longest_jpeg_side = 65500;
  // A small picture is looked at pixel by pixel, and a large one would make a huge page.
  constexpr Index max_lossless_pixels = 2'100'000;
  const bool is_jpeg = picture.shape(0) * picture.shape(1) > max_lossless_pixels &&
                       max(picture.shape(0), picture.shape(1)) <= longest_jpeg_side;
  std::vector<uchar> bytes;
  cv::imencode(is_jpeg ? ".jpg" : ".png", to_levels(picture, MapFormat::png), bytes);
  return (is_jpeg ? "data:image/jpeg;base64," : "data:image/png;base64,") + base64_of(bytes);
}

}  // namespace detail

void write_map(const std::filesystem::path& path, View<const float, 2> map, MapFormat format) {
  using namespace detail;
  check_map(map);
  write_strengths({.path = path, .format = format, .keeps_georeference = true}, as_stack(map),
                  false);
}

void write_raster(const std::filesystem::path& path, View<const float, 2> map, MapFormat format,
                  const std::optional<Georeference>& georeference,
                  View<const std::uint8_t, 2> mask) {
  using namespace detail;
  check_map(map);
  if (mask.data() != nullptr) require_host_view("io", "mask", mask, map.shape());
  write_strengths({path, format, georeference, mask}, as_stack(map), false);
}

}  // namespace damascene
