// Photographs as the program and training read them: with their alpha, a mask and a range.
#pragma once
#include <optional>
#include <string>

#include <damascene/io.hpp>
#include <damascene/scribbles.hpp>

namespace damascene::detail {

struct SampleRange {
  double low = 0;
  double high = 0;
};

struct PhotoOptions {
  /// The stored values that stand for black and white; others are clamped. An empty range takes the
  /// least and the greatest of the kept pixels.
  std::optional<SampleRange> range;
  Index max_pixels = default_max_pixels;
  int threads = 1;
};

struct Photo {
  Array<float, 3> pixels;       ///< As from `read_image`. Those that are left out are 0.
  Array<std::uint8_t, 2> mask;  ///< 0 where a pixel is left out; empty if none is.
  std::string warning;
  SampleRange shown{0, 1};  ///< What `pixels` spans of the format's whole range.
};

/// Leaves out the pixels with alpha 0, and those that are black or transparent in the mask.
Photo read_photo(const std::filesystem::path& path, const PhotoOptions& options,
                 const std::filesystem::path& mask = {});

/// Also recognises the photograph under the scribbles as it is stored, before any range was
/// applied.
Scribbles read_scribbles_over(const std::filesystem::path& path, const Photo& photo);

}  // namespace damascene::detail
