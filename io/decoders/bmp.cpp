// OpenCV decodes a BMP's colours. It tells nothing beforehand, prints where a file is cut off, and
// passes over most kinds of alpha, so those are read here.
#include <algorithm>
#include <bit>

#include <fmt/format.h>
#include <opencv2/imgcodecs.hpp>

#include "core/portable.hpp"
#include "decoders/decoder.hpp"
#include "io/files.hpp"

namespace damascene::detail {
namespace {

struct BmpLayout {
  static constexpr Index os2_header = 12, header_with_alpha_mask = 56;
  static constexpr Index uncompressed = 0, bit_fields = 3, holds_jpeg = 4, holds_png = 5;

  explicit BmpLayout(const FileSource& file) : source(file), header_bytes(field(14)) {
    const bool is_os2 = header_bytes == os2_header;
    width = is_os2 ? field(18, 2) : field(18);
    height = is_os2 ? field(20, 2) : static_cast<std::int32_t>(field(22));
    bits = field(is_os2 ? 24 : 28, 2);
    compression = is_os2 ? uncompressed : field(30);
  }

  Index field(Index offset, Index bytes = 4) const {
    std::uint32_t value = 0;
    if (source.read_into(&value, offset, bytes) < bytes)
      source.fail("the file is cut off within its header");
    return value;
  }

  Index row_bytes() const { return round_up(width * bits, 32) / 8; }

  const FileSource& source;
  Index header_bytes;
  Index width, height;  ///< A negative height means that the top row comes first.
  Index bits, compression;
};

/// The spare byte is padding unless a mask says otherwise. But padding has one value, and Pillow
/// and OpenCV put alpha there.
void read_bmp_alpha(const BmpLayout& layout, std::string_view bytes, View<std::uint8_t, 3> pixels) {
  const bool has_masks = layout.compression == BmpLayout::bit_fields;
  const auto spare = static_cast<std::uint32_t>(
      has_masks ? ~(layout.field(54) | layout.field(58) | layout.field(62)) : 0xff000000);
  const bool is_declared = has_masks && layout.header_bytes >= BmpLayout::header_with_alpha_mask &&
                           layout.field(66) != 0;
  const auto [height, width, channels] = pixels.shape();
  const Index first = layout.field(10) + std::countr_zero(spare) / 8 % 4;
  bool varies = false;
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      pixels(y, x, 3) = bytes[first + 4 * ((layout.height < 0 ? y : height - 1 - y) * width + x)];
      varies |= pixels(y, x, 3) != pixels(0, 0, 3);
    }
  }
  if ((is_declared || varies) && std::popcount(spare) == 8) return;
  for (Index at = 3; at < pixels.size(); at += 4) pixels.data()[at] = UINT8_MAX;
}

/// OpenCV always applies a palette, so the indices come out only if it is a ramp of grays.
std::shared_ptr<const std::string> with_gray_ramp(const BmpLayout& layout, std::string bytes,
                                                  std::size_t colours) {
  const std::size_t entry = layout.header_bytes == BmpLayout::os2_header ? 3 : 4;
  for (std::size_t index = 0; index < colours; ++index)
    bytes.replace(14 + layout.header_bytes + entry * index, 3, 3, static_cast<char>(index));
  return std::make_shared<const std::string>(std::move(bytes));
}

}  // namespace

Header bmp_header(const FileSource& source, Index /*page*/) {
  const BmpLayout layout(source);
  if (layout.compression == BmpLayout::holds_jpeg || layout.compression == BmpLayout::holds_png)
    source.fail("the format is a JPEG or PNG inside a BMP; save the image as PNG");
  Header header{{std::abs(layout.height), layout.width},
                BandRoles::of_picture(layout.bits == 32 ? 4 : 3)};
  if (layout.bits > 8) return header;
  const bool is_os2 = layout.header_bytes == BmpLayout::os2_header;
  const Index used = is_os2 ? 0 : layout.field(46), entry = is_os2 ? 3 : 4;
  if (used > 256) source.fail("the BMP is damaged: its palette has too many colours");
  const std::string table =
      source.read(14 + layout.header_bytes, entry * (used > 0 ? used : 1 << layout.bits));
  for (std::size_t at = 0; at + 2 < table.size(); at += entry) {
    const auto byte = [&](int colour) { return static_cast<std::uint8_t>(table[at + colour]); };
    header.palette.push_back({byte(2), byte(1), byte(0), UINT8_MAX});
  }
  const auto is_gray = [](const Rgba& one) { return one[0] == one[1] && one[1] == one[2]; };
  if (std::ranges::all_of(header.palette, is_gray)) header.bands = BandRoles::of_picture(1);
  return header;
}

Decoded decode_bmp(const FileSource& source, const Header& header, Chosen /*bands*/) {
  const BmpLayout layout(source);
  if (header.size[0] * header.size[1] > 1 << 30 || std::ranges::max(header.size) > 1 << 20 ||
      source.size() > INT32_MAX)
    source.fail("a BMP's limit is 2^30 pixels, 2^20 a side and 2 GB; save the image as TIFF");
  const bool is_raw =
      layout.compression == BmpLayout::uncompressed || layout.compression == BmpLayout::bit_fields;
  if (layout.field(10) + (is_raw ? header.size[0] * layout.row_bytes() : layout.field(34)) >
      source.size())
    source.fail("the BMP is cut off before its end");
  const bool has_palette = !header.palette.empty();
  const auto bytes =
      has_palette ? with_gray_ramp(layout, *source.whole(), header.palette.size()) : source.whole();
  const cv::Mat stored =
      cv::imdecode({reinterpret_cast<const uchar*>(bytes->data()), static_cast<int>(bytes->size())},
                   cv::IMREAD_UNCHANGED);
  if (Shape<2>{stored.rows, stored.cols} != header.size || (layout.bits == 32 && !is_raw))
    source.fail("the BMP is damaged, or of a rare kind; save the image as PNG");

  Decoded decoded{.bands = has_palette ? Decoded::Bands::indices : Decoded::Bands::all};
  const int channels = has_palette ? 1 : header.bands.count;
  const View<std::uint8_t, 3> pixels = decoded.allocate<std::uint8_t>(header.size, channels);
  cv::Mat target(stored.size(), CV_8UC(channels), pixels.data());
  const int last = stored.channels() < 3 ? 0 : 2;
  const int from_to[] = {last, 0, last / 2, 1, 0, 2};
  cv::mixChannels(&stored, 1, &target, 1, from_to, std::min(channels, 3));
  if (layout.bits == 32) read_bmp_alpha(layout, *bytes, pixels);
  return decoded;
}

}  // namespace damascene::detail
