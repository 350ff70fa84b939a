#pragma once
#include <damascene/array.hpp>

#include "learning/convolution.hpp"

namespace damascene::detail {

DAMASCENE_PORTABLE float logistic(float logit) {
  return 1 / (1 + expf(-logit));
}

/// A network's input, and then each step's result.
using Activations = std::vector<Array<float, 4>>;

/// Adds the network's answer for `input` to `logits` [image][y][x]. All lie in the context's
/// memory, as do the `parameters`. What is no longer needed is released, unless it is to be `kept`.
void add_logits(Context& context, const Architecture& architecture, const float* parameters,
                Array<float, 4> input, View<float, 3> logits, Activations* kept = nullptr);

}  // namespace damascene::detail
