#pragma once
#include "learned/feature_ops.hpp"

namespace damascene::detail {

/// Moves `logits` by `share` of the way towards those of another pass, for a running mean.
struct BlendLogits {
  static constexpr KernelName name{"network", "blend_logits"};
  View<const float, 2> other;
  float share;
  View<float, 2> logits;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    logits(y, x) = share == 1 ? other(y, x) : fmaf(share, other(y, x) - logits(y, x), logits(y, x));
  }
};

}  // namespace damascene::detail
