#pragma once
#include "network/quads.hpp"

namespace damascene::detail {

struct Pool {
  static constexpr KernelName name{"network", "pool"};
  Quads fine;
  Quads pooled;

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index index) const {
    const int x = pooled.column_of(index);
    const int quad = pooled.quad_of(index);
    const auto at = [&](int dy, int dx) { return fine.near(image, 2 * y + dy, 2 * x + dx, quad); };
    const Channels a = at(0, 0), b = at(0, 1), c = at(1, 0), d = at(1, 1);
    pooled(image, y, x, quad) =
        Channels::of([&](int i) { return max(max(a[i], b[i]), max(c[i], d[i])); });
  }
};

/// Adds `coarse`, upsampled bilinearly, to `fine`.
/// Along each axis a pixel takes 3/4 from its own cell and 1/4 from the nearer neighbour.
struct UpsampleAdd {
  static constexpr KernelName name{"network", "upsample_add"};
  Quads coarse;
  Quads fine;
  Quads sum;

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index index) const {
    const int x = sum.column_of(index);
    const int quad = sum.quad_of(index);
    const auto at = [&](int dy, int dx) {
      return coarse.near(image, y / 2 + (y % 2 == 0 ? -dy : dy), x / 2 + (x % 2 == 0 ? -dx : dx),
                         quad);
    };
    const Channels a = at(0, 0), b = at(0, 1), c = at(1, 0), d = at(1, 1);
    const Channels own = fine(image, y, x, quad);
    sum(image, y, x, quad) = Channels::of([&](int i) {
      return fmaf(0.5625F, a[i], fmaf(0.1875F, b[i] + c[i], fmaf(0.0625F, d[i], own[i])));
    });
  }
};

/// The output head has fixed weights: it adds the last layer's even channels and subtracts the odd.
DAMASCENE_PORTABLE float head_weight(int channel) {
  return channel % 2 == 0 ? 0.5F : -0.5F;
}

struct OutputHead {
  static constexpr KernelName name{"network", "output_head"};
  static constexpr float largest_logit = 30;
  Quads last;
  View<float, 3> logits;

  DAMASCENE_PORTABLE void operator()(Index image, Index y, Index x) const {
    float logit = logits(image, y, x);
    DAMASCENE_UNROLL
    for (int quad = 0; quad < channel_group / 4; ++quad) {
      const Channels channels = last(image, y, static_cast<int>(x), quad);
      for (int i = 0; i < 4; ++i) logit += head_weight(i) * channels[i];
    }
    // The order of the arguments turns NaN, which a file's weights can cause,
    // into the lowest logit.
    logits(image, y, x) = min(max(-largest_logit, logit), largest_logit);
  }
};

}  // namespace damascene::detail
