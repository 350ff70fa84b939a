#pragma once
#include <damascene/array.hpp>

#include "network/convolution.hpp"

namespace damascene::detail {

/// The activations are a network's input, followed by each step's result.
using Activations = std::vector<Array<float, 4>>;

/// Adds the network's output for `input` to `logits` [image][y][x]. Both lie in the context's
/// memory, as do the `parameters`. Activations are released early,
/// unless `kept` is to receive them.
void add_logits(Context& context, const Architecture& architecture, const float* parameters,
                Array<float, 4> input, View<float, 3> logits, Activations* kept = nullptr);

/// Returns the peak bytes of `add_logits` for one image of this size, including its input,
/// when it keeps no activations.
Index forward_bytes(const Context& context, const Architecture& architecture, const Shape<2>& size);

}  // namespace damascene::detail
