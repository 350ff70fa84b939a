#pragma once
#include "network/operator.hpp"

namespace damascene::detail::ops {

/// `MaxPool` halves the sides, and keeps the maximum of each 2x2 pixels.
struct MaxPool {
  static constexpr const char* name = "max_pool";

  TensorSpec shape(std::span<const TensorSpec> inputs) const {
    require_node(inputs.size() == 1, "must read one layer");
    const TensorSpec& fine = inputs[0];
    return {fine.channels, fine.level + 1, fine.radius + (Index{1} << fine.level)};
  }

  struct Forward {
    static constexpr KernelName name{"network", "max_pool"};
    Tensor fine, pooled;

    DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
      const auto at = [&](int dy, int dx) {
        return fine.load_clamped(image, 2 * y + dy, 2 * x + dx, octet);
      };
      const Octet a = at(0, 0), b = at(0, 1), c = at(1, 0), d = at(1, 1);
      pooled.store(image, y, x, octet,
                   Octet::of([&](int i) { return max(max(a[i], b[i]), max(c[i], d[i])); }));
    }
  };

  template <class On>
  void forward(const Call& call) const {
    On::for_each_octet(call.context, call.output, Forward{call.inputs[0], call.output});
  }

  struct Backward {
    static constexpr KernelName name{"training", "max_pool_gradient"};
    Tensor fine, pooled, pooled_gradient;
    Gradient gradient;

    DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
      const Octet own = fine.load(image, y, x, octet),
                  best = pooled.load(image, y / 2, x / 2, octet);
      const Octet slope = pooled_gradient.load(image, y / 2, x / 2, octet);
      gradient.add(image, y, x, octet,
                   Octet::of([&](int i) { return own[i] == best[i] ? slope[i] : 0.0F; }));
    }
  };

  template <class On>
  void backward(const Call& call, const Gradients& gradients) const {
    if (const auto gradient = gradients.of_input(0))
      On::for_each_octet(call.context, gradient->tensor,
                         Backward{call.inputs[0], call.output, gradients.output, *gradient});
  }
};

}  // namespace damascene::detail::ops
