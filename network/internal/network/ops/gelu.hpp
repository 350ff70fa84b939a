#pragma once
#include "network/operator.hpp"

namespace damascene::detail::ops {

/// `Gelu` multiplies each value by the normal distribution's fraction below it.
struct Gelu {
  static constexpr const char* name = "gelu";

  TensorSpec shape(std::span<const TensorSpec> inputs) const {
    require_node(inputs.size() == 1, "must read one earlier layer");
    return {inputs[0].channels, inputs[0].level, inputs[0].radius};
  }

  /// The tail comes from formula 26.2.19 of Abramowitz and Stegun, which is within 1.5e-7 and needs
  /// no call that would keep a loop from being vectorised.
  static DAMASCENE_PORTABLE float of(float value) {
    const float x = min(fabsf(value), 8.0F);
    float power =
        1 + x * (0.0498673470F +
                 x * (0.0211410061F +
                      x * (0.0032776263F +
                           x * (0.0000380036F + x * (0.0000488906F + x * 0.0000053830F)))));
    DAMASCENE_UNROLL
    for (int i = 0; i < 4; ++i) power *= power;
#ifdef __CUDA_ARCH__
    return max(value, 0.0F) - __fdividef(0.5F * x, power);
#else
    return max(value, 0.0F) - 0.5F * x / power;
#endif
  }

  struct Forward {
    static constexpr KernelName name{"network", "gelu"};
    Tensor input, output;

    DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
      const Octet values = input.load(image, y, x, octet);
      output.store(image, y, x, octet, Octet::of([&](int i) { return of(values[i]); }));
    }
  };

  template <class On>
  void forward(const Call& call) const {
    On::for_each_octet(call.context, call.output, Forward{call.inputs[0], call.output});
  }
};

}  // namespace damascene::detail::ops
