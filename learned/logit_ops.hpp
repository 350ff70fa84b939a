#pragma once
#include "contours/fields.hpp"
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

/// Lowers the logits where a drawing or an overexposed sky has one colour all around. A network
/// would continue contours there.
struct ClearFlat {
  static constexpr KernelName name{"contours", "clear_flat"};
  static constexpr Index radius = 4;
  View<const std::uint8_t, 3> features;
  View<float, 2> logits;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    for (Index row = larger(y - radius + 1, 0); row <= smaller(y + radius, logits.shape(0) - 1);
         ++row) {
      for (Index column = larger(x - radius + 1, 0);
           column <= smaller(x + radius, logits.shape(1) - 1); ++column) {
        for (Index colour = 0; colour < Feature::colours; ++colour) {
          if (features(colour, row, column) != features(colour, y, x)) return;
        }
      }
    }
    logits(y, x) = RidgeField::flat_logit;
  }
};

}  // namespace damascene::detail
