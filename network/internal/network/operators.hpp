// This is the table of operators.
#pragma once
#include <variant>

#include "network/ops/add.hpp"
#include "network/ops/attention.hpp"
#include "network/ops/convolution.hpp"
#include "network/ops/input.hpp"
#include "network/ops/layer_norm.hpp"
#include "network/ops/linear_gelu.hpp"
#include "network/ops/max_pool.hpp"
#include "network/ops/patches.hpp"
#include "network/ops/positions.hpp"
#include "network/ops/signed_sum.hpp"
#include "network/ops/unfold.hpp"

namespace damascene::detail {

using Operator = std::variant<ops::Input,        // The caller writes the first tensor.
                              ops::Unfold,       // The first tensor holds an image's patches.
                              ops::Convolution,  // It is 1x1 or 3x3, with a residual and a ReLU.
                              ops::MaxPool,      // It halves the sides.
                              ops::Add,          // It sums two tensors, and may upsample one.
                              ops::SignedSum,    // It makes one channel of many.
                              ops::Patches,      // It makes a token of each cell.
                              ops::Positions,    // It adds a table that tells each token its place.
                              ops::LayerNorm,    // It normalises each pixel's channels.
                              ops::Attention,    // It mixes all pixels of an image.
                              ops::LinearGelu>;  // It is a 1x1 convolution with a smooth ReLU.

}  // namespace damascene::detail
