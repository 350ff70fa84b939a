#include <fmt/format.h>
#include <fmt/ranges.h>
#include <opencv2/imgcodecs.hpp>

#include "complaints.hpp"
#include "decoders.hpp"

namespace damascene::detail {
namespace {

bool mentions(std::string_view text, std::string_view words) {
  return text.find(words) != std::string_view::npos;
}

/// OpenCV fills the missing part of a JPEG with gray, so look for the end marker.
bool has_end_marker(std::string_view jpeg) {
  const auto byte = [&](std::size_t at) -> std::size_t {
    return static_cast<unsigned char>(jpeg[at]);
  };
  for (std::size_t at = 2; (at = jpeg.find('\xff', at)) < jpeg.size() - 1; ++at) {
    const std::size_t marker = byte(at + 1);
    if (marker == 0xd9) return true;
    // Skipping whole segments passes over thumbnails, which have end markers of their own.
    const bool has_length = marker >= 0xc0 && marker != 0xff && (marker < 0xd0 || marker > 0xd8);
    if (has_length && at + 3 < jpeg.size()) at += 1 + (byte(at + 2) << 8 | byte(at + 3));
  }
  return false;
}

Decoded decode_bytes(const FileSource& source, std::string_view bytes, const BandChoice& choice) {
  std::vector<std::string> warnings;
  const cv::Mat stored = opencv_decode(source, bytes, warnings);
  if (stored.empty()) {
    source.fail(fmt::format("the {} is cut off or damaged{}{}", format_of(source).name,
                            warnings.empty() ? "" : ": ", fmt::join(warnings, "; ")));
  }
  Decoded decoded = from_opencv(source, stored, choice);
  decoded.warnings = std::move(warnings);
  return decoded;
}

}  // namespace

cv::Mat opencv_decode(const FileSource& source, std::string_view bytes,
                      std::vector<std::string>& warnings) {
  if (bytes.size() > INT32_MAX) source.fail("the file is larger than 2 GB");
  const Complaints complaints;
  cv::Mat stored =
      cv::imdecode({reinterpret_cast<const uchar*>(bytes.data()), static_cast<int>(bytes.size())},
                   cv::IMREAD_UNCHANGED);
  for (const std::string& line : complaints.lines()) {
    // Colour profiles are ignored, and OpenCV's own lines say more about itself than the file.
    if (!mentions(line, "warning: iCCP") && !mentions(line, "OpenCV") &&
        !mentions(line, "imdecode"))
      warnings.push_back(fmt::format("the decoder says \"{}\"", line));
  }
  return stored;
}

Decoded from_opencv(const FileSource& source, const cv::Mat& stored, const BandChoice& choice,
                    bool fourth_is_alpha) {
  const int depth = stored.depth();
  Decoded decoded{.maximum = depth == CV_32F || depth == CV_64F ? 1.0
                             : depth == CV_8U                   ? 255
                             : depth == CV_16U                  ? 65535
                                                                : 0};
  BandRoles roles{stored.channels()};
  if (roles.count >= 3) roles.rgb = {1, 2, 3};
  if (roles.count % 2 == 0 && fourth_is_alpha) roles.alpha = roles.count;
  ChosenBands channels = choose_bands(source, roles, choice, decoded);
  for (int& number : channels.numbers) {
    if (roles.count >= 3 && number <= 3) number = 4 - number;
  }
  take_channels(stored, channels, decoded);
  return decoded;
}

Decoded decode_with_opencv(const FileSource& source, const Header& header,
                           const BandChoice& choice) {
  Decoded decoded = decode_bytes(source, source.read(0, source.size()), choice);
  decoded.nodata = header.nodata;
  return decoded;
}

Decoded decode_pnm(const FileSource& source, const Header& header, const BandChoice& choice) {
  // OpenCV reads only the plainest header rightly, and a last number only if something follows it.
  const char kind = source.head()[1];
  const bool is_bitmap = kind == '1' || kind == '4';
  std::string bytes = fmt::format("P{}\n{} {}\n{}", kind, header.size[1], header.size[0],
                                  is_bitmap ? "" : fmt::format("{}\n", header.maximum));
  bytes.reserve(bytes.size() + source.size());
  bytes.append(source.read(header.data_offset, source.size())).push_back('\n');
  Decoded decoded = decode_bytes(source, bytes, choice);
  // OpenCV stretches the values to 255 where the file is a bitmap, or is text and has 8 bits.
  if (!is_bitmap && (kind > '4' || header.maximum > 255))
    decoded.maximum = static_cast<double>(header.maximum);
  return decoded;
}

Decoded decode_jpeg(const FileSource& source, const Header& /*header*/, const BandChoice& choice) {
  const std::string bytes = source.read(0, source.size());
  if (!has_end_marker(bytes)) source.fail("the JPEG is cut off before its end");
  Decoded decoded = decode_bytes(source, bytes, choice);
  for (std::string& warning : decoded.warnings) {
    if (!mentions(warning, "Corrupt JPEG data")) continue;
    if (!mentions(warning, "extraneous bytes")) source.fail("the JPEG is damaged: " + warning);
    // Some cameras pad sound files, but many bytes are also left where the decoder lost its way.
    constexpr int usual_padding = 16;
    if (std::atoi(&warning[warning.find(':') + 1]) > usual_padding) warning += doubtful_pixels;
  }
  return decoded;
}

Decoded decode_bmp(const FileSource& source, const Header& header, const BandChoice& choice) {
  Decoded decoded = decode_with_opencv(source, header, choice);
  const auto field = [&](Index offset, Index bytes) {
    return source.number(offset, bytes, std::endian::little);
  };
  constexpr Index header_without_masks = 40, header_with_alpha_mask = 56;
  const Index header_bytes = field(14, 4);
  if (header_bytes < header_without_masks || field(28, 2) != 32) return decoded;
  // The fourth byte is padding unless a mask says otherwise, but some programs put alpha there.
  if (header_bytes < header_with_alpha_mask) decoded.alpha.release();
  if (!decoded.alpha.empty()) return decoded;
  const std::string pixels = source.read(field(10, 4), 4 * header.size[0] * header.size[1]);
  std::array<bool, 2> has_zero_and_other{};
  for (std::size_t at = 3; at < pixels.size(); at += 4)
    has_zero_and_other[pixels[at] != 0 ? 1 : 0] = true;
  if (has_zero_and_other[0] && has_zero_and_other[1])
    decoded.warnings.emplace_back(
        "the BMP declares no alpha, so what looks like it is ignored; save the image as PNG");
  return decoded;
}

Decoded decode_webp(const FileSource& source, const Header& header, const BandChoice& choice) {
  // If libwebp rejects a header, OpenCV tries its further formats, and these marks decide on them.
  if (source.read(128, 4) == "DICM" || source.read(140, 4) == "DTED")
    source.fail("the file has the marks of both WebP and another format");
  return decode_with_opencv(source, header, choice);
}

}  // namespace damascene::detail
