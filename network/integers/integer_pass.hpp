// The CPU can run a graph of convolutions in 16-bit integers, of which it multiplies twice as many
// at once as of floats. Each tensor has one fixed step, and all sums are exact. So a logit depends
// neither on the instruction set nor on the threads, the tiles or the batch.
#pragma once
#include "formats.hpp"

namespace damascene::detail {

/// These take an `Unfold` or a convolution.
void forward_in_integers(const Operator& op, const Call& call, const IntegerFormat& format);
Workspace integer_workspace(const Operator& op, const Call& call);

}  // namespace damascene::detail
