// Each gradient includes the preceding ReLU's mask, so it is 0 wherever the activation was 0.
#pragma once
#include "forward_ops.hpp"
#include "network/forward.hpp"

namespace damascene::detail {

/// Computes the cross-entropy and its gradient, which is scaled up so as not to underflow float16.
struct LossGradient {
  static constexpr KernelName name{"training", "loss_gradient"};
  static constexpr float loss_scale = 64;
  View<const float, 3> logits;
  View<const float, 3> targets;
  Quads last;
  Quads gradient;
  View<float, 3> losses;  ///< Each pixel's loss is added to this map.

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index index) const {
    const int x = last.column_of(index);
    const int quad = last.quad_of(index);
    const float target = targets(image, y, x);
    const float logit = logits(image, y, x);
    const float slope = target < 0 ? 0 : loss_scale * (logistic(logit) - target);
    const Channels channels = last(image, y, x, quad);
    gradient(image, y, x, quad) =
        Channels::of([&](int i) { return channels[i] > 0 ? slope * head_weight(i) : 0.0F; });
    if (quad == 0 && target >= 0) losses(image, y, x) += log1pf(expf(logit)) - target * logit;
  }
};

/// Adds max pooling's gradient to the gradient that came by the skip connection.
struct PoolGradient {
  static constexpr KernelName name{"training", "pool_gradient"};
  Quads fine;
  Quads pooled;
  Quads pooled_gradient;
  Quads fine_gradient;

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index index) const {
    const int x = fine.column_of(index);
    const int quad = fine.quad_of(index);
    const Channels own = fine(image, y, x, quad);
    const Channels largest = pooled(image, y / 2, x / 2, quad);
    const Channels from_below = pooled_gradient(image, y / 2, x / 2, quad);
    const Channels from_skip = fine_gradient(image, y, x, quad);
    fine_gradient(image, y, x, quad) = Channels::of([&](int i) {
      return own[i] > 0 ? from_skip[i] + (own[i] == largest[i] ? from_below[i] : 0) : 0.0F;
    });
  }
};

struct UpsampleAddGradient {
  static constexpr KernelName name{"training", "upsample_add_gradient"};
  Quads coarse;
  Quads sum_gradient;
  Quads coarse_gradient;

  /// Returns the bilinear weight of `cell` for `pixel` along one axis.
  /// A cell at the border also stands in for its missing neighbour.
  static DAMASCENE_PORTABLE float fraction(int pixel, int pixels, int cell, int cells) {
    if (!within(pixel, pixels)) return 0;
    if (pixel / 2 != cell) return 0.25F;
    return cell == (pixel % 2 == 0 ? 0 : cells - 1) ? 1 : 0.75F;
  }

  /// Returns the gradient that one quad of `coarse` gets from the pixels that it reaches.
  static DAMASCENE_PORTABLE Channels gather(const Quads& sum_gradient, const Quads& coarse,
                                            Index image, Index row, Index index) {
    const auto y = static_cast<int>(row);
    const int x = coarse.column_of(index);
    const int quad = coarse.quad_of(index);
    Channels sum{};
    DAMASCENE_UNROLL
    for (int step = 0; step < 16; ++step) {
      const int fine_y = 2 * y - 1 + step / 4;
      const int fine_x = 2 * x - 1 + step % 4;
      const float weight = fraction(fine_y, sum_gradient.height(), y, coarse.height()) *
                           fraction(fine_x, sum_gradient.width(), x, coarse.width());
      const Channels part = sum_gradient.near(image, fine_y, fine_x, quad);
      sum = Channels::of([&](int i) { return sum[i] + weight * part[i]; });
    }
    return sum;
  }

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index index) const {
    const int x = coarse.column_of(index);
    const int quad = coarse.quad_of(index);
    const Channels sum = gather(sum_gradient, coarse, image, y, index);
    const Channels own = coarse(image, y, x, quad);
    coarse_gradient(image, y, x, quad) =
        Channels::of([&](int i) { return own[i] > 0 ? sum[i] : 0.0F; });
  }
};

/// Writes the flipped kernel, which carries a gradient back through a convolution.
struct FlipKernel {
  static constexpr KernelName name{"training", "flip_kernel"};
  View<const float, 3> weights;
  View<float, 3> flipped;

  DAMASCENE_PORTABLE void operator()(Index tap, Index output, Index input) const {
    flipped(tap, output, input) = weights(kernel_taps - 1 - tap, input, output);
  }
};

/// Takes one step of Adam with decoupled weight decay (AdamW).
struct AdamStep {
  static constexpr KernelName name{"training", "adam_step"};
  static constexpr float beta1 = 0.9F;
  static constexpr float beta2 = 0.99F;
  const std::int64_t* sums;
  float gradient_per_sum;
  float* means;
  float* squares;
  float rate;  ///< The learning rate includes Adam's bias correction.
  float decay_factor;
  float* parameters;

  static DAMASCENE_PORTABLE void update_moments(float gradient, float& mean, float& square) {
    // The floor keeps the moments of an idle weight out of the slow subnormal numbers.
    mean = beta1 * mean + (1 - beta1) * gradient + 1e-30F;
    square = beta2 * square + (1 - beta2) * gradient * gradient + 1e-20F;
  }
  /// Returns the factor that undoes the moments' bias towards their start at 0.
  static float bias_correction(Index steps) {
    const auto count = static_cast<float>(steps);
    return std::sqrt(1 - std::pow(beta2, count)) / (1 - std::pow(beta1, count));
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*row*/, Index i) const {
    update_moments(gradient_per_sum * static_cast<float>(sums[i]), means[i], squares[i]);
    const float value = decay_factor * parameters[i] - rate * means[i] / sqrtf(squares[i]);
    parameters[i] = fabsf(value) < 1e-10F ? 0 : value;
  }
};

}  // namespace damascene::detail
