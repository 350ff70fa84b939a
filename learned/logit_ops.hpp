#pragma once
#include "learned/feature_ops.hpp"

namespace damascene::detail {

/// Moves `logits` by `fraction` of the way towards those of another pass, for a running mean.
struct BlendLogits {
  static constexpr KernelName name{"network", "blend_logits"};
  View<const float, 2> other;
  float fraction;
  View<float, 2> logits;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    logits(y, x) =
        fraction == 1 ? other(y, x) : fmaf(fraction, other(y, x) - logits(y, x), logits(y, x));
  }
};

}  // namespace damascene::detail
