#pragma once
#include "common_ancestors.hpp"
#include "crack_ops.hpp"

namespace damascene::detail {

/// Draws the top left corner of each pixel, and of one more row and column. In a double-size map it
/// also draws the pixel, and the two cracks that begin at the corner.
struct DrawUcm {
  static constexpr KernelName name{"regions", "draw_ucm"};
  View<const std::int32_t, 2> leaves;
  AncestorLinks ancestor_of;
  const float* heights;
  View<float, 2> ucm;
  bool is_double;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const auto leaf_at = [&](Index row, Index column) {
      return within(row, leaves.shape(0)) && within(column, leaves.shape(1)) ? leaves(row, column)
                                                                             : no_leaf;
    };
    // The pixels go round the corner, from the one above it on the left.
    const std::int32_t around[] = {leaf_at(y - 1, x - 1), leaf_at(y - 1, x), leaf_at(y, x),
                                   leaf_at(y, x - 1)};
    float cracks[4] = {};
    std::int32_t last_sum = -1, last_least = -1;
    float last_height = 0;
    DAMASCENE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const std::int32_t a = around[i], b = around[(i + 1) % 4];
      if (a == b || min(a, b) == no_leaf) continue;
      // At most corners the two cracks part the same two leaves.
      if (a + b != last_sum || min(a, b) != last_least) last_height = heights[ancestor_of(a, b)];
      last_sum = a + b;
      last_least = min(a, b);
      cracks[i] = last_height;
    }
    const float corner = max(max(cracks[0], cracks[1]), max(cracks[2], cracks[3]));
    if (!is_double) {
      if (y > 0 && x > 0) ucm(y - 1, x - 1) = around[0] == no_leaf ? 0 : corner;
      return;
    }
    ucm(2 * y, 2 * x) = corner;
    if (x < leaves.shape(1)) ucm(2 * y, 2 * x + 1) = cracks[1];
    if (y < leaves.shape(0)) ucm(2 * y + 1, 2 * x) = cracks[2];
    if (y < leaves.shape(0) && x < leaves.shape(1)) ucm(2 * y + 1, 2 * x + 1) = 0;
  }
};

}  // namespace damascene::detail
