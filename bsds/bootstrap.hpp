// The bootstrap draws sets of images with replacement, to show how much ODS owes to their choice.
#pragma once
#include <damascene/bsds.hpp>

namespace damascene::bsds {

/// Returns the ODS of each drawn set, or nothing without the counts of at least two images. The
/// draws depend only on the number of images, so two results on the same images are paired.
std::vector<double> resampled_ods(const Scores& scores);

struct Interval {
  double low, high;
};

/// Returns the interval of the middle 95 % of the values, if there are any.
std::optional<Interval> middle_of(std::vector<double> values);

}  // namespace damascene::bsds
