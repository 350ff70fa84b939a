#pragma once
#include "common_ancestors.hpp"
#include "core/checks.hpp"

namespace damascene::detail {

/// `CrackHeights` reads the UCM between two pixels. That of an empty hierarchy is 0.
class CrackHeights {
 public:
  CrackHeights(const Hierarchy& hierarchy, const Shape<2>& size)
      : hierarchy_(hierarchy), ancestor_of_(hierarchy.parents()) {
    if (!hierarchy.leaves().empty())
      require_shape("regions", "labels", size, hierarchy.leaves().shape());
  }

  /// Takes the pixel's upper or left side.
  float operator()(Index y, Index x, bool is_above) const {
    const View<const std::int32_t, 2> leaves = hierarchy_.leaves();
    if (leaves.empty()) return 0;
    const std::int32_t a = leaves(y, x), b = is_above ? leaves(y - 1, x) : leaves(y, x - 1);
    return a < 0 || b < 0 ? 0 : hierarchy_.heights()[ancestor_of_(a, b)];
  }

 private:
  Hierarchy hierarchy_;
  CommonAncestors ancestor_of_;
};

}  // namespace damascene::detail
