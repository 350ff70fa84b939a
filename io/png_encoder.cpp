// libpng can only compress with zlib, which takes three times as long as ISA-L. So this file puts
// ISA-L's stream into a PNG's three chunks, and takes zlib's only where that is much shorter.
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <span>

#include "bitmap.hpp"
#include "core/instruction_set.hpp"
#include "core/portable.hpp"

namespace damascene::detail {
namespace {

void append_big_endian(std::string& bytes, std::uint32_t number) {
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
}

void append_chunk(std::string& file, std::string_view type, std::string_view data) {
  append_big_endian(file, data.size());
  file.append(type).append(data);
  const std::size_t covered = type.size() + data.size();
  append_big_endian(
      file, crc32_gzip_refl(0, reinterpret_cast<const std::uint8_t*>(&file[file.size() - covered]),
                            covered));
}

/// A PNG has the high byte first.
void copy_in_png_order(const Bitmap& picture, int y, std::span<std::uint8_t> row) {
  std::copy_n(picture.data + y * picture.row_bytes(), row.size(), row.data());
  for (std::size_t at = 0; picture.sample_bytes == 2 && at < row.size(); at += 2)
    std::swap(row[at], row[at + 1]);
}

/// Writes the filter's number and the row. Differences from the left suit all but thin contours,
/// whose pixels they double, so the form with more zeros is taken.
DAMASCENE_PORTABLE void filter_row(const std::uint8_t* __restrict row, std::size_t size,
                                   std::size_t pixel, std::uint8_t* __restrict line) {
  std::uint8_t* const filtered = line + 1;
  std::copy_n(row, pixel, filtered);
  std::int64_t zeros_gained = 0;
  for (std::size_t at = pixel; at < size; ++at) filtered[at] = row[at] - row[at - pixel];
  // Sums of bytes are the fastest, and a piece is too short to overflow them.
  constexpr std::size_t piece = 96;
  for (std::size_t first = 0; first < size; first += piece) {
    std::int8_t gained = 0;
    for (std::size_t at = first; at < std::min(first + piece, size); ++at)
      gained = static_cast<std::int8_t>(gained + (filtered[at] == 0) - (row[at] == 0));
    zeros_gained += gained;
  }
  line[0] = zeros_gained >= 0 ? PNG_FILTER_VALUE_SUB : PNG_FILTER_VALUE_NONE;
  if (zeros_gained < 0) std::copy_n(row, size, filtered);
}

std::string header_of(const Bitmap& picture) {
  std::string header;
  append_big_endian(header, picture.width);
  append_big_endian(header, picture.height);
  header += static_cast<char>(8 * picture.sample_bytes);
  header += static_cast<char>(picture.channels == 1   ? PNG_COLOR_TYPE_GRAY
                              : picture.channels == 3 ? PNG_COLOR_TYPE_RGB
                                                      : PNG_COLOR_TYPE_RGBA);
  return header.append({PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE, PNG_INTERLACE_NONE});
}

/// Returns the size of the zlib stream, or 0 if it does not fit. It uses ISA-L's level 0 with codes
/// of its own, because the bytes of level 1 depend on where the compressor lies in memory.
std::size_t pack_lines(std::span<std::uint8_t> lines, std::span<char> packed) {
  struct Compressor {
    isal_huff_histogram histogram;
    isal_hufftables codes;
    isal_zstream stream;
  };
  const auto compressor = std::make_unique<Compressor>();
  auto& [histogram, codes, stream] = *compressor;
  // A quarter of the lines gives nearly the codes that all would.
  constexpr std::size_t piece = 4096;
  for (std::size_t at = 0; at < lines.size(); at += 4 * piece)
    isal_update_histogram(&lines[at], static_cast<int>(std::min(piece, lines.size() - at)),
                          &histogram);
  if (isal_create_hufftables(&codes, &histogram) != 0) return 0;
  isal_deflate_stateless_init(&stream);
  stream.hufftables = &codes;
  stream.gzip_flag = IGZIP_ZLIB;
  stream.next_in = lines.data();
  stream.avail_in = lines.size();
  stream.end_of_stream = 1;
  stream.next_out = reinterpret_cast<std::uint8_t*>(packed.data());
  stream.avail_out = packed.size();
  return isal_deflate_stateless(&stream) == COMP_OK ? stream.total_out : 0;
}

/// Returns whether zlib's stream would not be much shorter than ISA-L's, which has this size.
bool is_packed_well(std::span<const std::uint8_t> lines, std::size_t packed) {
  // ISA-L spends about a byte on 100 equal ones, which would treble a nearly empty picture's file.
  if (packed <= lines.size() / 16) return false;
  if (packed <= lines.size() / 4) return true;
  // In faint noise it takes short matches, which cost more than a code for each byte would.
  constexpr std::size_t step = 31, least_samples = 1000;
  if (lines.size() < step * least_samples) return true;
  std::array<int, 256> counts{};
  for (std::size_t at = 0; at < lines.size(); at += step) ++counts[lines[at]];
  const double samples = static_cast<double>(lines.size()) / step;
  double bits = 0;
  for (const int count : counts) {
    if (count > 0)
      bits += static_cast<double>(step * count) * std::max(1.0, std::log2(samples / count));
  }
  constexpr double tolerated = 1.2;
  return 8 * static_cast<double>(packed) < tolerated * bits;
}

/// Returns the size of zlib's stream, which takes only runs for matches.
std::size_t pack_runs(std::span<std::uint8_t> lines, std::span<char> packed) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS, 8, Z_RLE) != Z_OK)
    throw std::bad_alloc();
  stream.next_in = lines.data();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  // zlib takes less than 4 GB at a time.
  constexpr std::size_t piece = 1 << 30;
  int status = Z_OK;
  while (status == Z_OK) {
    const std::size_t left = lines.size() - stream.total_in;
    stream.avail_in = std::min(left, piece);
    stream.avail_out = std::min(packed.size() - stream.total_out, piece);
    status = deflate(&stream, left > piece ? Z_NO_FLUSH : Z_FINISH);
  }
  deflateEnd(&stream);
  if (status != Z_STREAM_END) throw std::bad_alloc();
  return stream.total_out;
}

}  // namespace

std::string png_of(const Bitmap& picture) {
  std::vector<std::uint8_t> row(picture.width * picture.pixel_bytes());
  const std::size_t line = 1 + row.size(), size = line * picture.height;
  auto lines = std::make_unique_for_overwrite<std::uint8_t[]>(size);
  for (int y = 0; y < picture.height; ++y) {
    copy_in_png_order(picture, y, row);
    vectorised<InstructionSet::avx2>([&](auto /*unit*/) {
      filter_row(row.data(), row.size(), picture.pixel_bytes(), &lines[y * line]);
    });
  }

  // Noise is stored as it is, in blocks with small headers.
  const std::size_t room = size + size / 1000 + 100;
  const auto packed = std::make_unique_for_overwrite<char[]>(room);
  // ISA-L counts in 32 bits.
  std::size_t length =
      size > INT32_MAX / 2 ? 0 : pack_lines({lines.get(), size}, {packed.get(), room});
  if (!is_packed_well({lines.get(), size}, length))
    length = pack_runs({lines.get(), size}, {packed.get(), room});
  const std::string_view stream(packed.get(), length);
  lines.reset();

  // Readers may hold a whole chunk in memory, and some refuse large ones.
  constexpr std::size_t longest_chunk = 1 << 20, around_chunk = 12, other_bytes = 64;
  std::string file = "\x89PNG\r\n\x1a\n";
  file.reserve(stream.size() + stream.size() / longest_chunk * around_chunk + other_bytes);
  append_chunk(file, "IHDR", header_of(picture));
  for (std::size_t at = 0; at < stream.size(); at += longest_chunk)
    append_chunk(file, "IDAT", stream.substr(at, longest_chunk));
  append_chunk(file, "IEND", "");
  return file;
}

}  // namespace damascene::detail
