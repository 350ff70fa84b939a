// Seeds for `spread_seeds`, from a picture that someone painted.
#pragma once
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include <damascene/array.hpp>

namespace damascene {

struct Scribbles {
  Array<std::int32_t, 2> seeds;  ///< It is 0 where nothing is marked.
  /// This gives each label's colour, such as #ff8000. Gray scribbles keep their values as labels,
  /// and colours are numbered from 1.
  std::map<std::int32_t, std::string> colours;
};

/// Reads scribbles on a transparent or plain ground, or over `image` itself, which is gray or RGB
/// in [0, 1]. Where `mask` is 0 nothing counts. Both lie in host memory.
/// @throws FileError unless the file has the image's size and at least two colours of scribbles.
Scribbles read_scribbles(const std::filesystem::path& path, View<const float, 3> image,
                         View<const std::uint8_t, 2> mask = {});

}  // namespace damascene
