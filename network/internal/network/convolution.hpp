// 3x3 convolutions with zeros beyond the border. A card multiplies in float16 and sums in float32.
#pragma once
#include <damascene/context.hpp>

#include "network/network.hpp"

namespace damascene::detail {

/// [image][y][x][channel], without gaps.
using Tensor = View<float, 4>;
using ConstTensor = View<const float, 4>;

/// On the way forward it has biases and a ReLU. On the way back it has a ReLU mask instead, and is
/// 0 wherever that is.
struct Convolution {
  ConstTensor input;
  const float* weights;  ///< [tap][input][output].
  const float* biases;
  const float* relu_mask;  ///< Laid out as `output`.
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
  std::int64_t* sums;  ///< Added to. Laid out as the layer's parameters.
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
