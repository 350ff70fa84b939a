#pragma once
#include "network/operator.hpp"

namespace damascene::detail {

namespace cpu {
void normalise(Context& context, const Tensor& input, const Tensor& output, float epsilon);
}
namespace cuda {
void normalise(Context& context, const Tensor& input, const Tensor& output, float epsilon);
}

namespace ops {

/// `LayerNorm` gives each pixel's channels a mean of 0 and a variance of 1. A gain and a bias
/// belong in the next convolution.
struct LayerNorm {
  static constexpr const char* name = "layer_norm";
  static constexpr int max_channels = 1024;
  float epsilon;

  TensorSpec shape(std::span<const TensorSpec> inputs) const {
    require_node(inputs.size() == 1 && inputs[0].channels % channel_group == 0 &&
                     inputs[0].channels <= max_channels,
                 "must read a multiple of 16 channels, up to 1024");
    require_node(!inputs[0].is_precise, "cannot read a precise tensor");
    require_node(epsilon >= 1e-12F && epsilon <= 1, "must have an epsilon from 1e-12 to 1");
    return {inputs[0].channels, inputs[0].level, inputs[0].radius};
  }

  template <class On>
  void forward(const Call& call) const {
    DAMASCENE_DISPATCH(normalise, call.context, call.inputs[0], call.output, epsilon);
  }
};

}  // namespace ops
}  // namespace damascene::detail
