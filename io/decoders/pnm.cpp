// A PNM is a line of text and then its bare samples, which general libraries misread in several
// forms.
#include <charconv>

#include <fmt/format.h>

#include "core/portable.hpp"
#include "decoders/decoder.hpp"

namespace damascene::detail {
namespace {

constexpr std::string_view blanks = " \t\r\n\v\f";

/// Returns the place of the first letter from `at` on that is neither blank nor in a comment.
std::size_t next_word(std::string_view text, std::size_t at) {
  while ((at = text.find_first_not_of(blanks, at)) < text.size() && text[at] == '#')
    at = text.find_first_of("\r\n", at);
  return std::min(at, text.size());
}

/// A file may hold several frames, one after the other.
struct PnmFrame {
  char kind;
  Shape<2> size{};
  Index maximum = 1;
  Index offset = 0;  ///< The samples begin here.
  Index end = 0;

  bool is_bitmap() const { return kind == '1' || kind == '4'; }
  bool is_text() const { return kind < '4'; }
  int channels() const { return kind == '3' || kind == '6' ? 3 : 1; }
  Index row_bytes() const {
    if (is_text()) return size[1] * channels();
    return is_bitmap() ? divide_up(size[1], 8)
                       : size[1] * channels() * (maximum > UINT8_MAX ? 2 : 1);
  }
};

PnmFrame frame_at(const FileSource& source, Index start) {
  constexpr Index longest_header = 256 << 10, header_without_comments = 256;
  std::string head = source.read(start, header_without_comments);
  if (head.substr(0, 32).find('#') != std::string::npos) head = source.read(start, longest_header);
  PnmFrame frame{head[1]};
  std::size_t at = 2;
  for (Index* field : {&frame.size[1], &frame.size[0], &frame.maximum}) {
    if (frame.is_bitmap() && field == &frame.maximum) break;
    const char* end = head.data() + head.size();
    const auto parsed = std::from_chars(head.data() + next_word(head, at), end, *field);
    if (parsed.ec != std::errc() || parsed.ptr == end || *field < 1 || *field > INT32_MAX ||
        frame.maximum > UINT16_MAX)
      source.fail("the PNM's header is cut off or damaged");
    at = parsed.ptr - head.data();
  }
  if (head[at] == '#') at = std::min(head.find_first_of("\r\n", at), head.size() - 1);
  frame.offset = start + static_cast<Index>(at) + 1;

  const Index left = source.size() - frame.offset;
  if (left / frame.row_bytes() < frame.size[0]) {
    source.fail(fmt::format(
        "the file is cut off: {}x{} pixels take {:.0f} bytes, and it has {}", frame.size[1],
        frame.size[0], static_cast<double>(frame.size[0]) * static_cast<double>(frame.row_bytes()),
        left));
  }
  const Index bytes = frame.size[0] * frame.row_bytes();
  // Only the file's length tells a Windows line end from a first sample of 10.
  if (left == bytes + 1 && head.substr(at, 2) == "\r\n") ++frame.offset;
  frame.end = frame.offset + bytes;
  if (!frame.is_text()) return frame;
  const std::string_view text = *source.whole();
  for (at = frame.offset; at < text.size() && text[at] != 'P'; at = next_word(text, at))
    at = text.find_first_of("#P", at);
  frame.end = static_cast<Index>(std::min(at, text.size()));
  return frame;
}

/// Returns where the frame after this one begins, if any does.
std::optional<Index> next_frame(const FileSource& source, const PnmFrame& frame) {
  const std::string rest = source.read(frame.end, 16);
  const std::size_t at = rest.find_first_not_of(blanks);
  const bool is_frame =
      at < rest.size() - 1 && rest[at] == 'P' && rest[at + 1] >= '1' && rest[at + 1] <= '6';
  return is_frame ? std::optional(frame.end + static_cast<Index>(at)) : std::nullopt;
}

std::shared_ptr<const std::vector<PnmFrame>> frames_in(const FileSource& source) {
  std::vector<PnmFrame> frames{frame_at(source, 0)};
  if (!next_frame(source, frames[0])) return std::make_shared<std::vector<PnmFrame>>(frames);
  return source.remembered<std::vector<PnmFrame>>("", [&] {
    while (const std::optional<Index> start = next_frame(source, frames.back()))
      frames.push_back(frame_at(source, *start));
    return frames;
  });
}

template <class T>
void read_text_samples(const FileSource& source, const PnmFrame& frame, View<T, 3> samples) {
  const std::string text = source.read(frame.offset, frame.end - frame.offset);
  std::size_t at = 0;
  for (T& sample : std::span(samples.data(), samples.size())) {
    at = next_word(text, at);
    // A bitmap's digits need no blanks between them.
    const std::size_t end = frame.is_bitmap() ? std::min(at + 1, text.size()) : text.size();
    const auto parsed = std::from_chars(text.data() + at, text.data() + end, sample);
    if (parsed.ec != std::errc())
      source.fail("the PNM is cut off or damaged: it has too few numbers");
    at = parsed.ptr - text.data();
  }
}

/// A bitmap's 1 is black.
void read_bitmap(const FileSource& source, const PnmFrame& frame, View<std::uint8_t, 3> pixels) {
  const std::string bits =
      frame.is_text() ? "" : source.read(frame.offset, frame.end - frame.offset);
  if (frame.is_text()) read_text_samples(source, frame, pixels);
  for (Index y = 0; y < frame.size[0]; ++y) {
    for (Index x = 0; x < frame.size[1]; ++x) {
      const int ink = frame.is_text() ? pixels(y, x, 0)
                                      : bits[y * frame.row_bytes() + x / 8] >> (7 - x % 8) & 1;
      pixels(y, x, 0) = ink != 0 ? 0 : UINT8_MAX;
    }
  }
}

template <class T>
void read_samples(const FileSource& source, const PnmFrame& frame, Decoded& decoded) {
  const View<T, 3> samples = decoded.allocate<T>(frame.size, frame.channels());
  const std::span all(samples.data(), samples.size());
  if (frame.is_text()) {
    read_text_samples(source, frame, samples);
  } else {
    source.read_into(samples.data(), frame.offset, frame.end - frame.offset);
    if constexpr (sizeof(T) == 2) {
      for (T& sample : all) sample = static_cast<T>(sample << 8 | sample >> 8);
    }
  }
  if (frame.maximum < decoded.maximum && std::ranges::max(all) > frame.maximum)
    source.fail(
        fmt::format("the PNM is damaged: it has values above its maximum, {}", frame.maximum));
  decoded.maximum = static_cast<double>(frame.maximum);
}

}  // namespace

Header pnm_header(const FileSource& source, Index page) {
  const auto frames = frames_in(source);
  require_page(source, page, std::ssize(*frames));
  const PnmFrame& frame = (*frames)[page - 1];
  return {.size = frame.size,
          .bands = BandRoles::of_picture(frame.channels()),
          .page = page,
          .pages = std::ssize(*frames),
          .sample_bytes = frame.maximum > UINT8_MAX ? 2 : 1};
}

Decoded decode_pnm(const FileSource& source, const Header& header, Chosen /*bands*/) {
  const PnmFrame frame = frames_in(source)->at(header.page - 1);
  Decoded decoded;
  if (frame.is_bitmap()) {
    read_bitmap(source, frame, decoded.allocate<std::uint8_t>(frame.size, 1));
  } else if (frame.maximum > UINT8_MAX) {
    read_samples<std::uint16_t>(source, frame, decoded);
  } else {
    read_samples<std::uint8_t>(source, frame, decoded);
  }
  return decoded;
}

}  // namespace damascene::detail
