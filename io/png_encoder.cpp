// libpng can only compress with zlib, which takes up to twice as long as libdeflate. So this file
// puts libdeflate's stream into a PNG's three chunks.
#include "png_encoder.hpp"

#include <libdeflate.h>
#include <png.h>

#include <algorithm>
#include <memory>
#include <span>

#include "core/simd.hpp"

namespace damascene::detail {
namespace {

void append_big_endian(std::string& bytes, std::uint32_t number) {
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
}

void append_chunk(std::string& file, std::string_view type, std::string_view data) {
  append_big_endian(file, data.size());
  file.append(type).append(data);
  const std::size_t covered = type.size() + data.size();
  append_big_endian(file, libdeflate_crc32(0, &file[file.size() - covered], covered));
}

/// A PNG has red before blue, and the high byte first.
void copy_in_png_order(const cv::Mat& picture, int y, std::span<std::uint8_t> row) {
  std::copy_n(picture.ptr(y), row.size(), row.data());
  const std::size_t sample = picture.elemSize1(), pixel = picture.elemSize();
  for (std::size_t at = 0; sample == 2 && at < row.size(); at += 2) std::swap(row[at], row[at + 1]);
  for (std::size_t at = 0; pixel > sample && at < row.size(); at += pixel)
    std::swap_ranges(&row[at], &row[at + sample], &row[at + 2 * sample]);
}

/// Writes the filter's number and the row. Differences from the left suit all but thin contours,
/// whose pixels they double, so the form with more zeros is taken.
DAMASCENE_VECTORISED void filter_row(const std::uint8_t* __restrict row, std::size_t size,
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

std::string header_of(const cv::Mat& picture) {
  std::string header;
  append_big_endian(header, picture.cols);
  append_big_endian(header, picture.rows);
  header += static_cast<char>(8 * picture.elemSize1());
  header += static_cast<char>(picture.channels() == 1   ? PNG_COLOR_TYPE_GRAY
                              : picture.channels() == 3 ? PNG_COLOR_TYPE_RGB
                                                        : PNG_COLOR_TYPE_RGBA);
  return header.append({PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE, PNG_INTERLACE_NONE});
}

}  // namespace

std::string png_of(const cv::Mat& picture) {
  std::vector<std::uint8_t> row(picture.cols * picture.elemSize());
  const std::size_t line = 1 + row.size(), size = line * picture.rows;
  auto lines = std::make_unique_for_overwrite<std::uint8_t[]>(size);
  for (int y = 0; y < picture.rows; ++y) {
    copy_in_png_order(picture, y, row);
    filter_row(row.data(), row.size(), picture.elemSize(), &lines[y * line]);
  }

  constexpr int fastest = 1;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(fastest), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const std::size_t room = libdeflate_zlib_compress_bound(compressor.get(), size);
  const auto packed = std::make_unique_for_overwrite<char[]>(room);
  const std::string_view stream(
      packed.get(),
      libdeflate_zlib_compress(compressor.get(), lines.get(), size, packed.get(), room));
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
