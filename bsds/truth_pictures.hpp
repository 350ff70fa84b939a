// Telling the kind of ground truth and reading it take the same first steps.
#pragma once
#include "bsds/truth.hpp"

namespace damascene::bsds {

/// Makes the pixels NaN that nobody labelled.
void mark_unlabelled(const Array<double, 2>& picture, const IgnoredLabels& ignore);
/// Makes the pixels NaN where a contiguous `mask` is 0. A mask of another size is left to the
/// caller to report.
void apply_mask(const Array<double, 2>& picture, View<const std::uint8_t, 2> mask);

/// Where only thin lines of one value are labelled, the rest is their ground, and this labels it.
/// Returns whether it did.
bool restore_ground_of_lines(const Array<double, 2>& picture);

/// Returns 1 where a mask differs from its ground. That is 0, unless another value takes nearly all
/// of its border.
Lines object_in(const Array<double, 2>& mask);

}  // namespace damascene::bsds
