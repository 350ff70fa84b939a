#pragma once
#include <functional>

#include "training/training.hpp"

namespace damascene::detail {

/// The annotators' mean of `profile`, which falls with the squared distance to the nearest boundary
/// pixel and is 0 past `radius`.
Array<float, 2> agreement(const bsds::GroundTruth& truth, Index radius,
                          const std::function<float(Index)>& profile);

/// 1 where nothing can be learned: on the pixels that are left out, and within two of them.
Array<std::uint8_t, 2> unknown_pixels(const TrainingPhoto& photo);

/// Both have the same size.
Example make_example(const TrainingPhoto& photo, const bsds::GroundTruth& truth);

}  // namespace damascene::detail
