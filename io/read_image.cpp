#include <damascene/io.hpp>

#include <limits>
#include <optional>
#include <sstream>

#include <fmt/format.h>
#include <opencv2/imgcodecs.hpp>

#include "io/files.hpp"
#include "io/pixels.hpp"

namespace damascene {
namespace detail {
namespace {

namespace fs = std::filesystem;

/// OpenCV fills the missing part of a JPEG with gray, so look for the end marker.
bool is_cut_off_jpeg(std::string_view bytes) {
  if (!bytes.starts_with("\xff\xd8")) return false;
  const auto byte = [&](std::size_t at) -> std::size_t {
    return static_cast<unsigned char>(bytes[at]);
  };
  for (std::size_t at = 2; (at = bytes.find('\xff', at)) < bytes.size() - 1; ++at) {
    const std::size_t marker = byte(at + 1);
    if (marker == 0xd9) return false;
    // Skipping whole segments passes over thumbnails, which have end markers of their own.
    const bool has_length = marker >= 0xc0 && marker != 0xff && (marker < 0xd0 || marker > 0xd8);
    if (has_length && at + 3 < bytes.size()) at += 1 + (byte(at + 2) << 8 | byte(at + 3));
  }
  return true;
}

struct PnmHeader {
  double width, height, maximum;
  bool is_text;
  double sample_bytes;  ///< What the pixels take at least.
  double bytes_left;
};

std::optional<PnmHeader> pnm_header(const std::string& bytes) {
  if (bytes.size() < 2 || bytes[0] != 'P' ||
      std::string_view("2356").find(bytes[1]) == std::string_view::npos) {
    return std::nullopt;
  }
  PnmHeader header{.is_text = bytes[1] < '5'};
  std::istringstream text(bytes);
  text.ignore(2);
  for (double* field : {&header.width, &header.height, &header.maximum}) {
    while ((text >> std::ws).peek() == '#')
      text.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    if (!(text >> *field)) return std::nullopt;
  }
  const int channels = bytes[1] == '3' || bytes[1] == '6' ? 3 : 1;
  header.sample_bytes = header.width * header.height * channels * (header.maximum > 255 ? 2 : 1);
  header.bytes_left = text.eof() ? 0 : static_cast<double>(std::ssize(bytes) - text.tellg() - 1);
  return header;
}

cv::Mat decode(const fs::path& path, const std::string& bytes, Alpha alpha) {
  if (bytes.size() > std::numeric_limits<int>::max())
    throw_file_error(path, "the file is larger than 2 GB");
  cv::Mat pixels;
  try {
    pixels = cv::imdecode(
        {reinterpret_cast<const uchar*>(bytes.data()), static_cast<int>(bytes.size())},
        alpha == Alpha::keep ? cv::IMREAD_UNCHANGED : cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR);
  } catch (const cv::Exception& error) {
    throw_file_error(path, "the image cannot be decoded: " + error.err);
  }
  if (pixels.empty()) {
    throw_file_error(
        path, "the file is cut off or damaged, or is no PNM, PNG, JPEG, TIFF, BMP or WebP image");
  }
  return pixels;
}

template <class Sample>
void convert(const cv::Mat& decoded, float maximum, View<float, 3> pixels) {
  const Index channels = pixels.shape(2);
  for (int y = 0; y < decoded.rows; ++y) {
    const auto* row = decoded.ptr<Sample>(y);
    for (Index x = 0; x < decoded.cols; ++x, row += decoded.channels()) {
      for (Index channel = 0; channel < channels; ++channel) {
        pixels(y, x, channel) =
            static_cast<float>(row[opencv_channel(channel, channels)]) / maximum;
      }
    }
  }
}

}  // namespace

Pixels read_pixels(const fs::path& path, Alpha alpha) {
  const std::string bytes = read_file(path);
  if (is_cut_off_jpeg(bytes)) throw_file_error(path, "the JPEG is cut off before its end");
  const std::optional<PnmHeader> pnm = pnm_header(bytes);
  if (pnm && pnm->bytes_left < pnm->sample_bytes) {
    throw_file_error(
        path, fmt::format(
                  "the file is cut off: {:.0f}x{:.0f} pixels take {:.0f} bytes, and it has {:.0f}",
                  pnm->width, pnm->height, pnm->sample_bytes, pnm->bytes_left));
  }
  const cv::Mat decoded = decode(path, bytes, alpha);
  const Index channels = decoded.channels() < 3 ? 1 : alpha == Alpha::keep ? decoded.channels() : 3;
  Pixels pixels{Array<float, 3>({decoded.rows, decoded.cols, channels}), 1};
  // OpenCV scales by a PNM's maximum only where the file is text and has 8 bits.
  const bool unscaled = pnm && !(pnm->is_text && decoded.depth() == CV_8U);
  switch (decoded.depth()) {
    case CV_8U:
      pixels.maximum = unscaled ? static_cast<float>(pnm->maximum) : 255;
      convert<std::uint8_t>(decoded, pixels.maximum, pixels.values);
      break;
    case CV_16U:
      pixels.maximum = unscaled ? static_cast<float>(pnm->maximum) : 65535;
      convert<std::uint16_t>(decoded, pixels.maximum, pixels.values);
      break;
    case CV_32F:
      convert<float>(decoded, 1, pixels.values);
      break;
    case CV_64F:
      convert<double>(decoded, 1, pixels.values);
      break;
    default:
      throw_file_error(path,
                       "the samples are signed integers; save the image as unsigned or float");
  }
  return pixels;
}

void require_unit_range(const fs::path& path, View<const float, 3> values) {
  const float* first = values.data();
  const float* last = first + values.size();
  const float* bad =
      std::find_if(first, last, [](float value) { return !(value >= 0 && value <= 1); });
  if (bad == last) return;
  const Index pixel = (bad - first) / values.shape(2);
  throw_file_error(
      path, fmt::format("the value at row {}, column {} is {}, and values must lie in [0, 1]",
                        pixel / values.shape(1), pixel % values.shape(1),
                        std::isnan(*bad) ? "NaN" : fmt::format("{}", *bad)));
}

}  // namespace detail

Array<float, 3> read_image(const std::filesystem::path& path) {
  detail::Pixels pixels = detail::read_pixels(path);
  detail::require_unit_range(path, pixels.values);
  return std::move(pixels.values);
}

}  // namespace damascene
