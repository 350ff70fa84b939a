#pragma once
#include <functional>

#include "training/training.hpp"

namespace damascene::detail {

/// Returns the mean over the annotators of `profile`, which falls with the squared distance to the
/// nearest boundary pixel. It is taken as 0 past `radius`. The mean is NaN where none of them
/// knows.
Array<float, 2> agreement(const bsds::GroundTruth& truth, Index radius,
                          const std::function<float(Index)>& profile);

/// `photo` and `truth` must have the same size.
Example make_example(const TrainingPhoto& photo, const bsds::GroundTruth& truth);

}  // namespace damascene::detail
