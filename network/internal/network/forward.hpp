#pragma once
#include <damascene/array.hpp>

#include "network/convolution.hpp"

namespace damascene::detail {

/// A network's input, and then each step's result.
using Activations = std::vector<Array<float, 4>>;

/// Adds the network's answer for `input` to `logits` [image][y][x]. All lie in the context's
/// memory, as do the `parameters`. What is no longer needed is released, unless it is to be `kept`.
void add_logits(Context& context, const Architecture& architecture, const float* parameters,
                Array<float, 4> input, View<float, 3> logits, Activations* kept = nullptr);

/// Returns the most that `add_logits` holds for one image of this size, with its input, when it
/// keeps nothing.
Index forward_bytes(const Context& context, const Architecture& architecture, const Shape<2>& size);

}  // namespace damascene::detail
