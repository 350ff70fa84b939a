// This is the one place that turns stored values into what a detector sees.
#pragma once
#include "input/levels.hpp"

namespace damascene::detail {

/// A `Prepared` image lies in the memory of the samples that it was made from, and may be a view of
/// them. Then its pixels are not cleared where they are left out.
struct Prepared {
  /// The pixels are [y][x][band]. Floats lie in [0, 1], unless the stored values were bad.
  std::variant<View<const std::uint8_t, 3>, View<const float, 3>> pixels;
  MaskView mask;         ///< The mask is 0 where pixels are left out, or empty if none are.
  MaskView transparent;  ///< This is 1 where only the ground is seen, or empty if that is nowhere.
  bool shows_nothing = false;  ///< Every pixel is left out or transparent.
  bool is_georeferenced = false;
  bool is_rescaled = false;  ///< The range is not that of the samples' type.
  std::vector<std::shared_ptr<const void>> owners;

  /// Returns 0 where a pixel in host memory is left out or transparent, or nothing if none is.
  Array<std::uint8_t, 2> visible() const;
  Samples samples() const {
    return std::visit([](const auto& view) { return Samples(view); }, pixels);
  }
};

/// A `Workplace` says who does the work. Samples on a device need that device's context.
struct Workplace {
  Context* context = nullptr;
  int threads = 1;
};

/// Copies the samples only if a detector cannot take them as they are.
Prepared prepare(const Workplace& where, const StoredImage& image, const Levels& levels);
/// Always makes floats of its own, in host memory. They are 0 where pixels are left out.
/// `prepared` is what `prepare` gave for the same image, and then has them as its pixels.
Array<float, 3> render(const Workplace& where, const StoredImage& image, const Levels& levels,
                       Prepared& prepared);
/// Works like `prepare`, but only finds the pixels that are left out or transparent.
Prepared classify(const Workplace& where, const StoredImage& image, const Levels& levels);

/// Copies the pixels of an image in host memory, with 0 where they are left out.
/// @throws InvalidArgument as `require_unit_range` does.
Array<float, 3> floats_of(const Prepared& image);

/// Looks at floats in host memory, but not at those that are left out.
/// @throws InvalidArgument that gives the first value that is NaN or really outside [0, 1].
void require_unit_range(View<const float, 3> pixels, MaskView mask);

}  // namespace damascene::detail
