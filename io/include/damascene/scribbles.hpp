// Scribbles are seeds for `spread_seeds` that someone painted in a picture.
#pragma once
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include <damascene/array.hpp>

namespace damascene {

struct Scribbles {
  Array<std::int32_t, 2> seeds;  ///< The seeds are 0 where nothing is marked.
  /// Each label has a colour, such as #ff8000. Gray scribbles keep their values as labels, and
  /// those with a palette their indices. Other colours are numbered from 1.
  std::map<std::int32_t, std::string> colours;
};

/// Reads scribbles on a transparent or plain background, or over `image` itself, which is gray or
/// RGB in [0, 1]. Pixels where `mask` is 0 are ignored. Both views lie in host memory.
/// @throws FileError unless the file has the image's size and at least two colours of scribbles.
Scribbles read_scribbles(const std::filesystem::path& path, View<const float, 3> image,
                         View<const std::uint8_t, 2> mask = {});

}  // namespace damascene
