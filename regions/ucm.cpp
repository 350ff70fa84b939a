#include <damascene/regions.hpp>

#include "core/checks.hpp"
#include "core/staging.hpp"
#include "merging.hpp"
#include "ucm_ops.hpp"

namespace damascene {

using namespace detail;

void detail::draw_tree(Context& context, const MergeTree& tree, View<const std::int32_t, 2> leaves,
                       View<float, 2> ucm) {
  const auto [height, width] = leaves.shape();
  const bool is_double = ucm.shape() == Shape<2>{2 * height + 1, 2 * width + 1};
  require(!leaves.empty(), "regions", "the hierarchy is empty");
  const CommonAncestors ancestors(tree.parents);
  View<const AncestorLink, 1> links = ancestors.links();
  View<const float, 1> heights(tree.heights.data(), {std::ssize(tree.heights)});
  const Staging staging(context, leaves, links, heights, ucm);
  require_view(context, "regions", "ucm", ucm, is_double ? ucm.shape() : leaves.shape());
  for_each_pixel(context, {height + 1, width + 1},
                 DrawUcm{leaves, {links.data()}, heights.data(), ucm, is_double});
}

void draw_ucm(Context& context, const Hierarchy& hierarchy, View<float, 2> ucm) {
  const Hierarchy whole = with_ground(hierarchy).value_or(hierarchy);
  draw_tree(context, MergeTree::of(whole), whole.leaves(), ucm);
}

void draw_ucm(const Hierarchy& hierarchy, View<float, 2> ucm) {
  require(ucm.memory() == Memory::host, "regions", "ucm must lie in host memory");
  Context host({.backend = Backend::cpu, .threads = 1});
  draw_ucm(host, hierarchy, ucm);
}

}  // namespace damascene
