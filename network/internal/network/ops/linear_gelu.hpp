#pragma once
#include "network/ops/convolution.hpp"

namespace damascene::detail::ops {

/// `LinearGelu` is a 1x1 convolution and then a GELU, which multiplies each value by the normal
/// distribution's fraction below it.
struct LinearGelu {
  static constexpr const char* name = "linear_gelu";
  int outputs;

  Convolution linear() const { return {.outputs = outputs, .kernel = 1, .relu = false}; }
  TensorSpec shape(std::span<const TensorSpec> inputs) const {
    require_node(inputs.size() == 1, "must read one earlier layer");
    return linear().shape(inputs);
  }
  Workspace workspace(const Call& call) const { return linear().workspace(call); }

  /// The tail comes from formula 26.2.19 of Abramowitz and Stegun, which is within 1.5e-7 and needs
  /// no call that would keep a loop from being vectorised.
  static DAMASCENE_PORTABLE float gelu(float value) {
#if defined(__aarch64__) && !defined(__CUDA_ARCH__)
    // On Arm, GCC makes branches of `min` and `max`, and then leaves NEON unused.
    const float x = fminf(fabsf(value), 8.0F), positive = 0.5F * (value + fabsf(value));
#else
    const float x = min(fabsf(value), 8.0F), positive = max(value, 0.0F);
#endif
    float power =
        1 + x * (0.0498673470F +
                 x * (0.0211410061F +
                      x * (0.0032776263F +
                           x * (0.0000380036F + x * (0.0000488906F + x * 0.0000053830F)))));
    DAMASCENE_UNROLL
    for (int i = 0; i < 4; ++i) power *= power;
#ifdef __CUDA_ARCH__
    return positive - __fdividef(0.5F * x, power);
#else
    return positive - 0.5F * x / power;
#endif
  }

  static DAMASCENE_PORTABLE Octet gelu(const Octet& values) {
    return Octet::of([&](int i) { return gelu(values[i]); });
  }

  struct Activate {
    static constexpr KernelName name{"network", "gelu"};
    Tensor sums;

    DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
      sums.store(image, y, x, octet, gelu(sums.load(image, y, x, octet)));
    }
  };

  template <class On>
  void forward(const Call& call) const {
    if constexpr (On::backend == Backend::cuda) {
      if (cuda::convolve_as_product(call.context, call, linear().problem_of(call), /*gelu=*/true))
        return;
    }
    linear().forward<On>(call);
    On::for_each_octet(call.context, call.output, Activate{call.output});
  }
};

}  // namespace damascene::detail::ops
