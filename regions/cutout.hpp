#pragma once
#include <damascene/regions.hpp>

namespace damascene::detail {

/// The part of an image that has regions.
struct Cutout {
  View<const std::uint8_t, 2> mask;  ///< In host memory; 0 leaves a pixel out. Empty for all.
  Rect box;                          ///< Holds all other pixels.
};

/// `oriented` covers the box, and the hierarchy the whole mask.
Hierarchy build_masked_hierarchy(Context& context, View<const float, 3> oriented,
                                 const Cutout& cutout);

}  // namespace damascene::detail
