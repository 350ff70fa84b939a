// A video comes through a pipe as binary PPM or PGM frames, one after the other.
#pragma once
#include <cstdio>
#include <optional>
#include <string>

#include <damascene/view.hpp>

namespace damascene::detail {

/// Returns the next frame's bytes as soon as they have all come, or nothing at the stream's end.
/// @throws FileError that begins with `name`, if the frame is cut off, too large or of another
/// kind.
std::optional<std::string> read_frame(std::FILE* stream, const std::string& name, Index max_pixels);

/// Returns a map as the bytes of a PGM, which are those that `write_map` writes.
std::string pgm_frame(View<const float, 2> map);

}  // namespace damascene::detail
