// These are the kernels of a pass in integers, each with its scratch memory.
#pragma once
#include "formats.hpp"

namespace damascene::detail {

/// Rounds a number that was doubled and then truncated. Adding 1/2 as a float would round in
/// another way where the compiler fuses that with a product.
template <class Integers>
Integers halved(Integers doubled) {
  return (doubled + 1 + (doubled >> 31)) >> 1;
}

inline std::int16_t* integers_at(const Tensor& tensor, int image, int y, int x) {
  return static_cast<std::int16_t*>(tensor.data) +
         ((Index{image} * tensor.height + y) * tensor.width + x) * tensor.channels;
}

namespace cpu {
Index integer_patches_bytes(const Context& context, const ops::Unfold& op, const Tensor& patches);
void write_integer_patches(const Call& call, const ops::Unfold& unfold,
                           const IntegerFormat& format);

Index integer_convolution_bytes(const Context& context, const ConvolutionProblem& problem);
void convolve_integers(const Call& call, const ConvolutionProblem& problem,
                       const IntegerFormat& format);
}  // namespace cpu

}  // namespace damascene::detail
