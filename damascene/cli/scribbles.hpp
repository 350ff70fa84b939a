// Seeds from a picture that someone painted: on a transparent or plain ground, or over the
// photograph.
#pragma once
#include <filesystem>
#include <map>

#include "damascene/cli/region_pictures.hpp"
#include "io/photo.hpp"

namespace damascene::cli {

struct Scribbles {
  Array<std::int32_t, 2> seeds;  ///< 0 where nothing is marked.
  /// Each label's colour. Gray scribbles keep their values; colours are numbered from 1.
  std::map<std::int32_t, std::string> colours;
};

/// @throws FileError unless the file has the image's size and at least two colours of scribbles.
Scribbles read_scribbles(const std::filesystem::path& path, const detail::Photo& photo);

}  // namespace damascene::cli
