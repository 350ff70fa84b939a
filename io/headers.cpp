// OpenCV tells nothing about a file without decoding it, so these functions read the size, the
// orientation and what else it passes over.
#include <charconv>
#include <set>

#include <fmt/format.h>

#include "core/file_bytes.hpp"
#include "decoders.hpp"

namespace damascene::detail {
namespace {

using namespace std::string_view_literals;
constexpr std::endian big = std::endian::big;
constexpr std::endian little = std::endian::little;
constexpr std::string_view exif_mark = "Exif\0\0"sv;

void read_exif(const FileSource& source, Index offset, Index length, Header& header) {
  std::string exif = source.read(offset, length);
  if (exif.starts_with(exif_mark)) exif.erase(0, exif_mark.size());
  try {
    header.orientation = TiffDirectory(FileSource(source.path(), exif)).orientation();
  } catch (const FileError&) {
    header.warnings.emplace_back("the EXIF data is damaged, so the image is taken as it is stored");
  }
}

/// Volumes, and ImageJ's stacks of over 4 GB, have one directory for all of their planes.
Index planes_of(const TiffDirectory& tiff) {
  constexpr std::string_view key = "\nimages=";
  const std::string text = tiff.text(TiffTag::description);
  const std::size_t at = text.starts_with("ImageJ=") ? text.find(key) : std::string::npos;
  return at == std::string::npos ? tiff.number(TiffTag::depth, 1)
                                 : std::atoll(&text[at + key.size()]);
}

}  // namespace

Header pnm_header(const FileSource& source, Index /*page*/) {
  constexpr std::string_view blanks = " \t\r\n\v\f";
  const std::string_view head = source.head();
  const bool is_bitmap = head[1] == '1' || head[1] == '4';
  Header header{.maximum = 1};
  std::size_t at = 2;
  for (Index* field : {&header.size[1], &header.size[0], &header.maximum}) {
    if (is_bitmap && field == &header.maximum) break;
    while ((at = head.find_first_not_of(blanks, at)) < head.size() && head[at] == '#')
      at = head.find_first_of("\r\n", at);
    const char* end = head.data() + head.size();
    const auto parsed = std::from_chars(head.data() + std::min(at, head.size()), end, *field);
    if (parsed.ec != std::errc() || parsed.ptr == end || header.maximum < 1 ||
        header.maximum > UINT16_MAX)
      source.fail("the PNM's header is cut off or damaged");
    at = parsed.ptr - head.data();
  }
  if (head[at] == '#') at = std::min(head.find_first_of("\r\n", at), head.size() - 1);
  header.data_offset = static_cast<Index>(at) + 1;

  const auto height = static_cast<double>(header.size[0]);
  const auto width = static_cast<double>(header.size[1]);
  const double channels = head[1] == '3' || head[1] == '6' ? 3 : 1;
  const double row_bytes =
      head[1] == '4' ? std::ceil(width / 8) : width * channels * (header.maximum > 255 ? 2 : 1);
  const auto left = static_cast<double>(source.size() - header.data_offset);
  if (left < height * row_bytes) {
    source.fail(fmt::format(
        "the file is cut off: {:.0f}x{:.0f} pixels take {:.0f} bytes, and it has {:.0f}", width,
        height, height * row_bytes, left));
  }
  // Only the file's length tells a Windows line end from a first sample of 10.
  if (left == height * row_bytes + 1 && head.substr(at, 2) == "\r\n") ++header.data_offset;
  if (head[1] >= '4' &&
      source.read(header.data_offset + static_cast<Index>(height * row_bytes), 1) == "P")
    header.warnings.emplace_back("the file holds several frames, and only the first is used");
  return header;
}

Header png_header(const FileSource& source, Index /*page*/) {
  constexpr Index gray = 0, indexed = 3;
  Header header{{source.number(20, 4, big), source.number(16, 4, big)}};
  const Index bits = std::clamp<Index>(source.number(24, 1, big), 1, 16);
  const Index kind = source.number(25, 1, big);
  for (Index at = 8;;) {
    if (at + 12 > source.size()) source.fail("the PNG is cut off before its end");
    const Index length = source.number(at, 4, big);
    const std::string type = source.read(at + 4, 4);
    if (type == "IEND") return header;
    if (type == "eXIf") read_exif(source, at + 8, length, header);
    if (type == "acTL") header.warnings.emplace_back("only the animation's first frame is used");
    // OpenCV stretches gray values of fewer than 8 bits.
    if (type == "tRNS" && kind == gray)
      header.nodata = source.number(at + 8, 2, big) * (bits < 8 ? 255 / ((1 << bits) - 1) : 1);
    if (type == "PLTE" && kind == indexed) {
      const std::string colours = source.read(at + 8, std::min<Index>(length, 3 * 256));
      for (std::size_t i = 0; i + 2 < colours.size(); i += 3)
        header.palette.emplace_back(colours[i], colours[i + 1], colours[i + 2]);
    }
    at += length + 12;
  }
}

Header jpeg_header(const FileSource& source, Index /*page*/) {
  Header header;
  for (Index at = 2;;) {
    // Decoders pass over stray bytes and padding between the segments.
    const Index marker = source.number(at, 2, big);
    if (marker < 0xffc0 || marker == 0xffff || (marker >= 0xffd0 && marker <= 0xffd9)) {
      ++at;
      continue;
    }
    if (marker == 0xffda) break;
    const Index length = source.number(at + 2, 2, big);
    if (marker == 0xffe1 && header.orientation == 1 &&
        source.read(at + 4, exif_mark.size()) == exif_mark)
      read_exif(source, at + 4, length - 2, header);
    if (marker == 0xfff7) source.fail("the format is JPEG-LS; save the image as PNG or TIFF");
    if (marker <= 0xffcf && marker != 0xffc4 && marker != 0xffc8 && marker != 0xffcc) {
      if (const Index bits = source.number(at + 4, 1, big); bits != 8 || (marker & 7) > 2) {
        source.fail(fmt::format("the format is {} JPEG; save the image as PNG or TIFF",
                                marker % 4 == 3 ? "lossless"
                                : bits != 8     ? fmt::format("{}-bit", bits)
                                                : "hierarchical"));
      }
      header.size = {source.number(at + 5, 2, big), source.number(at + 7, 2, big)};
    }
    at += 2 + length;
  }
  // GDAL appends a mask band, and then the offset at which that begins.
  const Index mask = source.number(source.size() - 4, 4, little);
  if (source.read(mask - 2, 3) == "\xff\xd9\x78")
    header.warnings.emplace_back("a JPEG's mask band is not read; save the image as TIFF");
  return header;
}

Header bmp_header(const FileSource& source, Index /*page*/) {
  constexpr Index os2_header = 12, holds_jpeg = 4, holds_png = 5;
  const Index header_bytes = source.number(14, 4, little);
  if (header_bytes == os2_header)
    return {{source.number(20, 2, little), source.number(18, 2, little)}};
  const Index compression = source.number(30, 4, little);
  if (compression == holds_jpeg || compression == holds_png)
    source.fail("the format is a JPEG or PNG inside a BMP; save the image as PNG");
  // A negative height means that the top row comes first.
  const auto height = static_cast<std::int32_t>(source.number(22, 4, little));
  Header header{{std::abs(Index{height}), source.number(18, 4, little)}};
  if (const Index bits = source.number(28, 2, little); bits <= 8) {
    const Index used = std::min<Index>(source.number(46, 4, little), 256);
    const std::string colours = source.read(14 + header_bytes, 4 * (used > 0 ? used : 1 << bits));
    for (std::size_t i = 0; i + 2 < colours.size(); i += 4)
      header.palette.emplace_back(colours[i + 2], colours[i + 1], colours[i]);
  }
  return header;
}

Header webp_header(const FileSource& source, Index /*page*/) {
  const Index end = source.number(4, 4, little) + 8;
  if (end > source.size()) source.fail("the WebP is cut off before its end");
  Header header;
  for (Index at = 12; at + 8 <= end;) {
    const std::string type = source.read(at, 4);
    const Index length = source.number(at + 4, 4, little);
    if (type == "ANIM") source.fail("the format is animated WebP; save a frame as PNG");
    if (type == "EXIF") read_exif(source, at + 8, length, header);
    // Each side has 14 bits.
    constexpr Index side = 0x3fff;
    if (type == "VP8 ") {
      const Index sides = source.number(at + 14, 4, little);
      header.size = {sides >> 16 & side, sides & side};
    } else if (type == "VP8L") {
      const Index sides = source.number(at + 9, 4, little);
      header.size = {(sides >> 14 & side) + 1, (sides & side) + 1};
    }
    at += 8 + length + length % 2;
  }
  return header;
}

Header tiff_header(const FileSource& source, Index page) {
  const TiffDirectory first(source);
  if (first.is_overview() && first.has(TiffTag::subdirectories))
    source.fail("the format is a camera's raw image; develop it, and save it as PNG or TIFF");
  Header header{.pages = 0};
  std::set<Index> seen;
  try {
    for (std::optional found = first; found && seen.insert(found->offset()).second;
         found = found->next()) {
      if (!found->is_overview() && !found->is_mask()) {
        if (++header.pages == page) header.tiff = found;
      } else if (header.pages == page && !found->is_overview()) {
        header.mask_band = found;
      }
    }
  } catch (const FileError&) {
    header.warnings.push_back(fmt::format("the TIFF is cut off after page {}", header.pages));
  }
  // A file of overviews has nothing better to give.
  if (header.pages == 0) header = {.tiff = first};
  if (!header.tiff) return header;
  const TiffDirectory& tiff = *header.tiff;
  if (const Index planes = planes_of(first); planes > header.pages) {
    header.warnings.push_back(
        fmt::format("the file holds {} planes but only {} as pages, and the others are not read; "
                    "save it as OME-TIFF",
                    planes, header.pages));
  }
  header.size = {tiff.number(TiffTag::height, 0), tiff.number(TiffTag::width, 0)};
  header.orientation = tiff.orientation();
  if (tiff.photometric() == Photometric::palette) {
    const std::vector<Index> map = tiff.numbers(TiffTag::colour_map);
    // Old programs wrote 8-bit values into this table of 16.
    const int shift = std::ranges::any_of(map, [](Index value) { return value > 255; }) ? 8 : 0;
    const std::size_t count = map.size() / 3;
    for (std::size_t i = 0; i < count; ++i)
      header.palette.emplace_back(map[i] >> shift, map[count + i] >> shift,
                                  map[2 * count + i] >> shift);
  }
  return header;
}

}  // namespace damascene::detail
