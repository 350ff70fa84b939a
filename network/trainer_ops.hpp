#pragma once
#include "network/pass.hpp"

namespace damascene::detail {

/// Computes the loss for one pixel of the head, and its gradient.
struct CrossEntropy {
  static constexpr KernelName name{"training", "cross_entropy"};
  /// The gradient is scaled up, so as not to underflow float16.
  static constexpr float loss_scale = 64;
  Logits logits;
  View<const float, 3> targets;
  Tensor gradient;
  View<float, 3> losses;  ///< Each pixel's loss is added to this map.

  DAMASCENE_PORTABLE void operator()(Index image, Index row, Index column) const {
    const auto slope = [&](int channel) {
      const Index y = (row << logits.shift) + channel / 2,
                  x = (column << logits.shift) + channel % 2;
      if (channel >= logits.head.channels || y >= targets.shape(1) || x >= targets.shape(2))
        return 0.0F;
      const float target = targets(image, y, x), logit = logits(image, y, x);
      if (target < 0) return 0.0F;
      losses(image, y, x) += log1pf(expf(logit)) - target * logit;
      return loss_scale * (logistic(logit) - target);
    };
    gradient.store(image, row, column, 0, {{slope(0), slope(1), slope(2), slope(3)}});
    gradient.store(image, row, column, 1, {});
  }
};

/// Takes one step of Adam with decoupled weight decay (AdamW).
struct AdamStep {
  static constexpr KernelName name{"training", "adam_step"};
  static constexpr float beta1 = 0.9F;
  static constexpr float beta2 = 0.99F;
  const std::int64_t* sums;
  float gradient_per_sum;
  float *means, *squares;
  const float* rates;
  float rate;  ///< The learning rate includes the correction of the moments' bias.
  float decay;
  float* parameters;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*row*/, Index i) const {
    const float gradient = gradient_per_sum * static_cast<float>(sums[i]);
    // The floors keep an idle weight and its moments out of the slow subnormal numbers.
    means[i] = beta1 * means[i] + (1 - beta1) * gradient + 1e-30F;
    squares[i] = beta2 * squares[i] + (1 - beta2) * gradient * gradient + 1e-20F;
    const float value =
        parameters[i] - rates[i] * (decay * parameters[i] + rate * means[i] / sqrtf(squares[i]));
    parameters[i] = fabsf(value) < 1e-10F ? 0 : value;
  }
};

}  // namespace damascene::detail
