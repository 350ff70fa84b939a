// A BMP is a header and then its bare rows or runs. Only large toolkits read all of its kinds.
#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "core/portable.hpp"
#include "decoders/decoder.hpp"
#include "io/files.hpp"

namespace damascene::detail {
namespace {

struct BmpLayout {
  static constexpr Index os2_header = 12, header_with_alpha_mask = 56;
  static constexpr Index uncompressed = 0, runs_of_8 = 1, runs_of_4 = 2, bit_fields = 3,
                         holds_jpeg = 4, holds_png = 5;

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

void read_bmp_rows(const BmpLayout& layout, std::string_view bytes, View<std::uint8_t, 3> pixels) {
  std::array<Index, 3> masks{0xff0000, 0xff00, 0xff};
  if (layout.bits == 16) masks = {0x7c00, 0x3e0, 0x1f};
  if (layout.compression == BmpLayout::bit_fields)
    masks = {layout.field(54), layout.field(58), layout.field(62)};
  const auto [height, width, channels] = pixels.shape();
  const Index first = layout.field(10), bits = layout.bits;
  for (Index y = 0; y < height; ++y) {
    const char* row = &bytes[first + (layout.height < 0 ? y : height - 1 - y) * layout.row_bytes()];
    for (Index x = 0; x < width; ++x) {
      Index value = 0;
      std::memcpy(&value, row + x * bits / 8, divide_up(bits, Index{8}));
      if (bits <= 8) pixels(y, x, 0) = value >> (8 - bits - x * bits % 8) & ((1 << bits) - 1);
      for (int colour = 0; bits > 8 && colour < 3; ++colour)
        pixels(y, x, colour) =
            ((value & masks[colour]) * 510 / max<Index>(masks[colour], 1) + 1) / 2;
    }
  }
}

/// A count of 0 is followed by the row's end, the picture's end, a jump, or a number of plain
/// pixels.
void read_bmp_runs(const BmpLayout& layout, std::string_view bytes, View<std::uint8_t, 3> indices) {
  const Index height = indices.shape(0), width = indices.shape(1);
  Index at = layout.field(10), y = 0, x = 0;
  const auto byte_at = [&](Index offset) {
    if (offset >= std::ssize(bytes)) layout.source.fail("the BMP is cut off before its end");
    return static_cast<std::uint8_t>(bytes[offset]);
  };
  const auto put = [&](std::uint8_t byte, Index place) {
    if (x < width)
      indices(layout.height < 0 ? y : height - 1 - y, x, 0) =
          layout.bits == 8 ? byte : byte >> (place % 2 == 0 ? 4 : 0) & 15;
    ++x;
  };
  while (y < height && (y + 1 < height || x < width)) {
    const std::uint8_t count = byte_at(at++), value = byte_at(at++);
    for (Index i = 0; i < count; ++i) put(value, i);
    if (count > 0) continue;
    if (value == 1) return;
    if (value == 0) {
      x = 0;
      ++y;
    } else if (value == 2) {
      x += byte_at(at++);
      y += byte_at(at++);
    } else {
      for (Index i = 0; i < value; ++i) put(byte_at(at + i * layout.bits / 8), i);
      at += round_up(value * layout.bits, 16) / 8;
    }
  }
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
  const bool has_runs = (layout.compression == BmpLayout::runs_of_8 && layout.bits == 8) ||
                        (layout.compression == BmpLayout::runs_of_4 && layout.bits == 4);
  if (std::ranges::count(std::array{1, 2, 4, 8, 16, 24, 32}, layout.bits) == 0 ||
      (!is_raw && !has_runs) || has_palette != (layout.bits <= 8))
    source.fail("the BMP is damaged, or of a rare kind; save the image as PNG");
  const auto bytes = source.whole();

  Decoded decoded{.bands = has_palette ? Decoded::Bands::indices : Decoded::Bands::all};
  const int channels = has_palette ? 1 : header.bands.count;
  const View<std::uint8_t, 3> pixels = decoded.allocate<std::uint8_t>(header.size, channels);
  (has_runs ? read_bmp_runs : read_bmp_rows)(layout, *bytes, pixels);
  if (layout.bits == 32) read_bmp_alpha(layout, *bytes, pixels);
  return decoded;
}

}  // namespace damascene::detail
