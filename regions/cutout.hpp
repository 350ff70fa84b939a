#pragma once
#include <functional>

#include <damascene/regions.hpp>

namespace damascene::detail {

/// The part of an image that has regions.
struct Cutout {
  View<const std::uint8_t, 2> mask;  ///< In host memory; 0 leaves a pixel out. Empty for all.
  Rect box;                          ///< Holds all other pixels.
};

/// The height, from 0 to 1, of a boundary with this mean strength. It must not fall as that grows.
using HeightOfMean = std::function<float(float)>;

/// Berkeley's fit of the share of people who draw a boundary of this mean gPb.
float gpb_height(float mean);

/// `oriented` covers the box, and the hierarchy the whole mask.
Hierarchy build_masked_hierarchy(Context& context, View<const float, 3> oriented,
                                 const Cutout& cutout, const HeightOfMean& height_of);

}  // namespace damascene::detail
