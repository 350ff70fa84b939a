#include "decode.hpp"

#include <limits>
#include <optional>
#include <sstream>

#include <fmt/format.h>
#include <opencv2/imgcodecs.hpp>

#include "core/advice.hpp"
#include "io/files.hpp"

namespace damascene::detail {
namespace {

namespace fs = std::filesystem;

bool is_jpeg(std::string_view bytes) {
  return bytes.starts_with("\xff\xd8");
}

/// OpenCV fills the missing part of a JPEG with gray, so look for the end marker.
bool is_cut_off_jpeg(std::string_view bytes) {
  if (!is_jpeg(bytes)) return false;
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
  double sample_bytes;  ///< The pixels take at least this many bytes.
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

/// A `SizeGate` refuses a large image before it is decoded. OpenCV reveals the size only when it
/// allocates, between the header and the pixels. If an allocator throws, OpenCV allocates on its
/// own, so the gate stops it with an invalid step (stride) instead.
class SizeGate : public cv::MatAllocator {
 public:
  explicit SizeGate(Index max_pixels) : max_pixels_(max_pixels) {}

  cv::UMatData* allocate(int axes, const int* sizes, int type, void* data, std::size_t* steps,
                         cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    if (Index{sizes[0]} * sizes[1] > max_pixels_) refused = {sizes[1], sizes[0]};
    cv::UMatData* memory = standard_->allocate(axes, sizes, type, data, steps, access, usage);
    if (!refused) return memory;
    steps[axes - 1] = 0;
    memory->refcount = 1;  // `cv::Mat` throws before it adds its reference, but still releases one.
    return memory;
  }
  bool allocate(cv::UMatData* data, cv::AccessFlag access,
                cv::UMatUsageFlags usage) const override {
    return standard_->allocate(data, access, usage);
  }
  void deallocate(cv::UMatData* data) const override { standard_->deallocate(data); }

  mutable std::optional<cv::Size> refused;

 private:
  Index max_pixels_;
  const cv::MatAllocator* standard_ = cv::Mat::getStdAllocator();
};

cv::Mat decode(const fs::path& path, const std::string& bytes, Index max_pixels) {
  // When decoding from memory, this flag does not load GDAL. No other flag both keeps alpha and
  // applies the EXIF rotation.
  constexpr int as_stored_but_upright = cv::IMREAD_LOAD_GDAL;
  if (bytes.size() > std::numeric_limits<int>::max())
    throw_file_error(path, "the file is larger than 2 GB");
  SizeGate gate(max_pixels);
  cv::Mat samples;
  samples.allocator = &gate;
  std::string failure =
      "the file is cut off or damaged, or is no PNM, PNG, JPEG, TIFF, BMP or WebP image of a kind "
      "that can be decoded (unsigned 32-bit and all 64-bit integers cannot)";
  try {
    cv::Mat decoded =
        cv::imdecode({reinterpret_cast<const uchar*>(bytes.data()), static_cast<int>(bytes.size())},
                     as_stored_but_upright, &samples);
    decoded.allocator = nullptr;
    if (!decoded.empty() && !gate.refused) return decoded;
  } catch (const cv::Exception& error) {
    failure =
        error.func == "validateInputImageSize"
            ? "the header claims no pixels, or more than can be decoded (2^30, and 2^20 a side)"
            : "the image cannot be decoded: " + error.err;
  }
  if (const auto size = gate.refused) {
    failure = fmt::format("the image is {}x{}, past the limit of {} pixels; {} {}", size->width,
                          size->height, max_pixels, advice::raise_pixel_limit,
                          Index{size->width} * size->height);
  }
  throw_file_error(path, failure);
}

float maximum_of(int depth, const std::optional<PnmHeader>& pnm) {
  // OpenCV scales by a PNM's maximum only where the file is text and has 8 bits.
  if (pnm && !(pnm->is_text && depth == CV_8U)) return static_cast<float>(pnm->maximum);
  if (depth == CV_32F || depth == CV_64F) return 1;
  return depth == CV_8U ? 255 : depth == CV_16U ? 65535 : 0;
}

}  // namespace

Decoded decode_image(const fs::path& path, Index max_pixels) {
  const std::string bytes = read_file(path);
  if (is_cut_off_jpeg(bytes)) throw_file_error(path, "the JPEG is cut off before its end");
  const std::optional<PnmHeader> pnm = pnm_header(bytes);
  if (pnm && pnm->bytes_left < pnm->sample_bytes) {
    throw_file_error(
        path, fmt::format(
                  "the file is cut off: {:.0f}x{:.0f} pixels take {:.0f} bytes, and it has {:.0f}",
                  pnm->width, pnm->height, pnm->sample_bytes, pnm->bytes_left));
  }
  const cv::Mat samples = decode(path, bytes, max_pixels);
  return {samples, maximum_of(samples.depth(), pnm), is_jpeg(bytes)};
}

}  // namespace damascene::detail
