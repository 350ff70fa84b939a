#include "io/frames.hpp"

#include <fmt/format.h>

#include "filesystem/file_bytes.hpp"
#include "raster_file.hpp"

namespace damascene::detail {
namespace {

/// Reads one of a header's numbers and the blank after it. Returns -1 if there is none.
Index read_field(std::FILE* stream) {
  int letter = std::getc(stream);
  for (bool in_comment = false; letter != EOF; letter = std::getc(stream)) {
    in_comment = letter == '#' || (in_comment && letter != '\n' && letter != '\r');
    if (!in_comment && std::isspace(letter) == 0) break;
  }
  Index value = 0;
  for (; std::isdigit(letter) != 0 && value <= INT32_MAX; letter = std::getc(stream))
    value = 10 * value + letter - '0';
  return std::isspace(letter) != 0 && value <= INT32_MAX ? value : -1;
}

}  // namespace

std::optional<std::string> read_frame(std::FILE* stream, const std::string& name,
                                      Index max_pixels) {
  const auto fail = [&](std::string_view cause) {
    if (std::ferror(stream) != 0)
      throw_file_error(name, "cannot be read: " + std::generic_category().message(errno));
    throw_file_error(name, std::feof(stream) != 0 ? "the frame is cut off" : cause);
  };
  int first = std::getc(stream);
  while (std::isspace(first) != 0) first = std::getc(stream);
  if (first == EOF && std::ferror(stream) == 0) return std::nullopt;
  const int kind = first == 'P' ? std::getc(stream) : 0;
  if (kind != '5' && kind != '6')
    fail("the frame is no binary PPM or PGM; give ffmpeg -f image2pipe -c:v ppm");
  const Index width = read_field(stream), height = read_field(stream), maximum = read_field(stream);
  if (width < 1 || height < 1 || maximum < 1) fail("the frame's header is damaged");
  require_within_limit(name, {height, width}, max_pixels);

  std::string frame = fmt::format("P{:c}\n{} {}\n{}\n", kind, width, height, maximum);
  const std::size_t header_bytes = frame.size();
  const std::size_t bytes = width * height * (kind == '6' ? 3 : 1) * (maximum > 255 ? 2 : 1);
  frame.resize(header_bytes + bytes);
  if (std::fread(&frame[header_bytes], 1, bytes, stream) < bytes) fail({});
  return frame;
}

}  // namespace damascene::detail
