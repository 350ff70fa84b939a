// The convolutions are 3x3 with zero padding. A GPU multiplies in float16 and sums in float32.
#pragma once
#include <damascene/context.hpp>

#include "network/network.hpp"

namespace damascene::detail {

/// A `Tensor` is contiguous, and laid out as [image][y][x][channel].
using Tensor = View<float, 4>;
using ConstTensor = View<const float, 4>;

/// In the forward pass a `Convolution` has biases and a ReLU. In the backward pass it has a ReLU
/// mask instead, and its output is 0 wherever the mask is 0.
struct Convolution {
  ConstTensor input;
  const float* weights;  ///< The weights are [tap][input][output].
  const float* biases;
  const float* relu_mask;  ///< The mask is laid out like `output`.
  Tensor output;
};

/// Gradients are summed as integers, so that the order of the threads changes nothing.
inline constexpr float gradient_unit = 0x1p-16F;

DAMASCENE_PORTABLE void add_gradient(std::int64_t& sum, float value) {
  const long long units = llrintf(value / gradient_unit);
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(&sum), static_cast<unsigned long long>(units));
#else
  std::atomic_ref(sum).fetch_add(units, std::memory_order_relaxed);
#endif
}

struct LayerGradient {
  ConstTensor input;
  ConstTensor output_gradient;
  std::int64_t* sums;  ///< The gradient is added to these, in the order of the layer's parameters.
};

namespace cpu {
/// Returns the threads' scratch memory for an input of this shape.
Index convolution_bytes(const Context& context, const Shape<4>& input);
void convolve(Context& context, const Convolution& problem);
void add_layer_gradient(Context& context, const LayerGradient& problem);
}  // namespace cpu
namespace cuda {
void convolve(Context& context, const Convolution& problem);
void add_layer_gradient(Context& context, const LayerGradient& problem);
}  // namespace cuda

}  // namespace damascene::detail
