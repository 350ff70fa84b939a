#pragma once
#include "network/operator.hpp"

namespace damascene::detail::ops {

/// `SignedSum` is a head without parameters. To `offset` it adds half of each even channel, and
/// subtracts half of each odd one. Unlike a convolution it can read float32.
struct SignedSum {
  static constexpr const char* name = "signed_sum";
  float offset;

  static DAMASCENE_PORTABLE float weight_of(int channel, int channels) {
    return channel >= channels ? 0 : channel % 2 == 0 ? 0.5F : -0.5F;
  }

  TensorSpec shape(std::span<const TensorSpec> inputs) const {
    require_node(inputs.size() == 1, "must read one layer");
    return {1, inputs[0].level, inputs[0].radius};
  }

  struct Forward {
    static constexpr KernelName name{"network", "signed_sum"};
    Tensor terms, result;
    int channels;
    float offset;

    DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
      float sum = offset;
      for (int first = 0; octet == 0 && first < channels; first += 8) {
        const Octet part = terms.load(image, y, x, first / 8);
        DAMASCENE_UNROLL
        for (int i = 0; i < 8; ++i) sum += weight_of(first + i, channels) * part[i];
      }
      result.store(image, y, x, octet, {{sum}});
    }
  };

  template <class On>
  void forward(const Call& call) const {
    On::for_each_octet(call.context, call.output,
                       Forward{call.inputs[0], call.output, call.input_channels, offset});
  }

  struct Backward {
    static constexpr KernelName name{"training", "signed_sum_gradient"};
    Tensor sum_gradient;
    Gradient gradient;
    int channels;

    DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
      const float slope = sum_gradient.load(image, y, x, 0)[0];
      gradient.add(image, y, x, octet,
                   Octet::of([&](int i) { return weight_of(8 * octet + i, channels) * slope; }));
    }
  };

  template <class On>
  void backward(const Call& call, const Gradients& gradients) const {
    if (const auto gradient = gradients.of_input(0))
      On::for_each_octet(call.context, gradient->tensor,
                         Backward{gradients.output, *gradient, call.input_channels});
  }
};

}  // namespace damascene::detail::ops
