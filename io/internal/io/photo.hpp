// The program and the training read photographs with their alpha, a mask and a range of values.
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
  /// These stored values stand for black and white, and those beyond are clamped. If `low` is not
  /// below `high`, the valid pixels' minimum and maximum serve.
  std::optional<SampleRange> range;
  Index max_pixels = default_max_pixels;
  int threads = 1;
};

struct Photo {
  Array<float, 3> pixels;       ///< The pixels are as from `read_image`, but masked ones are 0.
  Array<std::uint8_t, 2> mask;  ///< The mask is 0 at masked pixels, and empty if all are valid.
  std::string warning;
  SampleRange shown{0, 1};  ///< `pixels` spans this part of the format's full range.
};

/// Reads an image, and masks the pixels with alpha 0 and those black or transparent in `mask`.
Photo read_photo(const std::filesystem::path& path, const PhotoOptions& options,
                 const std::filesystem::path& mask = {});

/// Works like `read_scribbles`, but also recognises the photograph under the scribbles as it is
/// stored, before any range was applied.
Scribbles read_scribbles_over(const std::filesystem::path& path, const Photo& photo);

}  // namespace damascene::detail
