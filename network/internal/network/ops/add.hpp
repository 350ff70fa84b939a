#pragma once
#include "network/operator.hpp"

namespace damascene::detail::ops {

/// Bilinear upsampling takes 3/4 from a pixel's own cell and 1/4 from this neighbour of it.
constexpr int nearer_cell(int pixel, int cells) {
  return min(max(pixel / 2 + (pixel % 2 == 0 ? -1 : 1), 0), cells - 1);
}

/// Returns `sum` plus the bilinear mix of a pixel's own cell, its two neighbours and their corner.
DAMASCENE_PORTABLE float plus_upsampled(float sum, float own, float beside, float above,
                                        float corner) {
  return fmaf(0.5625F, own, fmaf(0.1875F, beside + above, fmaf(0.0625F, corner, sum)));
}

/// `Add` sums two tensors.
struct Add {
  static constexpr const char* name = "add";
  bool upsamples = false;  ///< The second has half the sides, and is enlarged bilinearly.

  TensorSpec shape(std::span<const TensorSpec> inputs) const {
    require_node(inputs.size() == 2 && inputs[0].channels == inputs[1].channels,
                 "must add an earlier layer with the same channels");
    const TensorSpec &own = inputs[0], &other = inputs[1];
    require_node(other.level == own.level + (upsamples ? 1 : 0), "adds one of another size");
    return {.channels = own.channels,
            .level = own.level,
            .radius = max(own.radius, other.radius + (upsamples ? Index{1} << other.level : 0)),
            .is_precise = own.is_precise || other.is_precise};
  }

  struct Forward {
    static constexpr KernelName name{"network", "add"};
    Tensor first, second, sum;
    bool upsamples;

    DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
      const auto at = [&](int row, int column) { return second.load(image, row, column, octet); };
      const Octet own = first.load(image, y, x, octet);
      if (!upsamples) return sum.store(image, y, x, octet, own + at(y, x));
      const int row = nearer_cell(y, second.height), column = nearer_cell(x, second.width);
      const Octet a = at(y / 2, x / 2), b = at(y / 2, column), c = at(row, x / 2),
                  d = at(row, column);
      sum.store(image, y, x, octet, Octet::of([&](int i) {
                  return own[i] + 0.0625F * d[i] + 0.1875F * (b[i] + c[i]) + 0.5625F * a[i];
                }));
    }
  };

  template <class On>
  void forward(const Call& call) const {
    On::for_each_octet(call.context, call.output,
                       Forward{call.inputs[0], call.inputs[1], call.output, upsamples});
  }

  struct Backward {
    static constexpr KernelName name{"training", "add_gradient"};
    Tensor sum_gradient;
    Gradient gradient;
    bool upsamples;

    /// Returns the bilinear weight of `cell` for `pixel` along one axis. A cell at the border also
    /// stands in for its missing neighbour.
    static DAMASCENE_PORTABLE float weight_of(int pixel, int pixels, int cell, int cells) {
      if (!within(pixel, pixels)) return 0;
      return (pixel / 2 == cell ? 0.75F : 0) + (nearer_cell(pixel, cells) == cell ? 0.25F : 0);
    }

    DAMASCENE_PORTABLE void operator()(int image, int y, int x, int octet) const {
      if (!upsamples)
        return gradient.add(image, y, x, octet, sum_gradient.load(image, y, x, octet));
      Octet sum{};
      DAMASCENE_UNROLL
      for (int step = 0; step < 16; ++step) {
        const int row = 2 * y - 1 + step / 4, column = 2 * x - 1 + step % 4;
        const float weight = weight_of(row, sum_gradient.height, y, gradient.tensor.height) *
                             weight_of(column, sum_gradient.width, x, gradient.tensor.width);
        const Octet part = sum_gradient.load_clamped(image, row, column, octet);
        sum = Octet::of([&](int i) { return sum[i] + weight * part[i]; });
      }
      gradient.add(image, y, x, octet, sum);
    }
  };

  template <class On>
  void backward_to(int input, const Call& call, const Gradients& gradients) const {
    if (const auto gradient = gradients.of_input(input))
      On::for_each_octet(call.context, gradient->tensor,
                         Backward{gradients.output, *gradient, upsamples && input == 1});
  }

  template <class On>
  void backward(const Call& call, const Gradients& gradients) const {
    for (const int input : {0, 1}) backward_to<On>(input, call, gradients);
  }
};

}  // namespace damascene::detail::ops
