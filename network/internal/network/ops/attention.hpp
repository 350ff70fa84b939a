// This is the operator of self-attention. Its tuned kernels lie in network/transformer/.
#pragma once
#include "network/operator.hpp"

namespace damascene::detail {

inline constexpr int head_channels = 64;

namespace cpu {
Workspace attention_workspace(const Context& context, const Tensor& output);
void attend(Context& context, const Tensor& input, const Tensor& output);
}  // namespace cpu
namespace cuda {
void attend(Context& context, const Tensor& input, const Tensor& output);
}

namespace ops {

/// In `Attention` each pixel is a token, and takes a weighted mean of all of its image's values.
/// The input's channels are [query, key, value][head][channel].
struct Attention {
  static constexpr const char* name = "attention";

  TensorSpec shape(std::span<const TensorSpec> inputs) const {
    require_node(inputs.size() == 1 && inputs[0].channels % (3 * head_channels) == 0,
                 "must read queries, keys and values in heads of 64 channels");
    return {inputs[0].channels / 3, inputs[0].level, whole_image};
  }

  Workspace workspace(const Call& call) const {
    if (call.context.backend() != Backend::cpu) return {};
    return cpu::attention_workspace(call.context, call.output);
  }

  template <class On>
  void forward(const Call& call) const {
    DAMASCENE_DISPATCH(attend, call.context, call.inputs[0], call.output);
  }
};

}  // namespace ops
}  // namespace damascene::detail
