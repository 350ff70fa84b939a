#pragma once
#include <functional>

#include "bsds/inputs.hpp"
#include "io/photo.hpp"

namespace damascene::training {

/// An image and what should be found in it, in host memory: [red, green, blue, target][y][x].
using Example = Array<std::uint8_t, 3>;

/// The annotators' mean of `profile`, which falls with the squared distance to the nearest boundary
/// pixel and is 0 past `reach`.
Array<float, 2> agreement(const bsds::GroundTruth& truth, Index reach,
                          const std::function<float(Index)>& profile);

/// 1 where nothing can be learned: on the pixels that are left out, and within two of them.
Array<std::uint8_t, 2> unknown_pixels(const detail::Photo& photo);

/// Both have the same size.
Example make_example(const detail::Photo& photo, const bsds::GroundTruth& truth);

}  // namespace damascene::training
