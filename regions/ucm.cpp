#include <damascene/regions.hpp>

#include "common_ancestors.hpp"
#include "core/checks.hpp"
#include "core/portable.hpp"
#include "cracks.hpp"

namespace damascene {

using namespace detail;

void draw_ucm(const Hierarchy& hierarchy, View<float, 2> ucm) {
  const Shape<2> size = hierarchy.leaves().shape();
  const bool is_double = ucm.shape() == Shape<2>{2 * size[0] + 1, 2 * size[1] + 1};
  require(!hierarchy.leaves().empty(), "regions", "the hierarchy is empty");
  require_host_view("regions", "ucm", ucm, is_double ? ucm.shape() : size);
  for (Index y = 0; y < ucm.shape(0); ++y) {
    for (Index x = 0; x < ucm.shape(1); ++x) ucm(y, x) = 0;
  }

  const auto raise_corner = [&](Index y, Index x, float height) {
    if (!is_double && (y == 0 || x == 0 || hierarchy.leaves()(y - 1, x - 1) == no_leaf)) return;
    float& corner = is_double ? ucm(2 * y, 2 * x) : ucm(y - 1, x - 1);
    corner = larger(corner, height);
  };
  const CommonAncestors ancestor_of(hierarchy);
  const std::vector<float>& heights = hierarchy.heights();
  for_each_crack(hierarchy.leaves(), [&](const Crack& crack) {
    const float height = heights[ancestor_of(crack.leaf, crack.earlier_leaf)];
    const Index dy = crack.is_above ? 0 : 1;
    const Index dx = 1 - dy;
    if (is_double) ucm(2 * crack.y + dy, 2 * crack.x + dx) = height;
    raise_corner(crack.y, crack.x, height);
    raise_corner(crack.y + dy, crack.x + dx, height);
  });
}

}  // namespace damascene
