// A transparent picture is detected on a plain ground. This takes that ground out of its regions.
#include <algorithm>
#include <tuple>

#include "common_ancestors.hpp"
#include "core/context_state.hpp"
#include "core/disjoint_sets.hpp"
#include "merging.hpp"

namespace damascene::detail {
namespace {

/// Marks the nodes whose region, at a threshold below any silhouette's, is mostly transparent.
std::vector<bool> ground_nodes(const Hierarchy& whole, View<const std::uint8_t, 2> transparent) {
  constexpr float faint = 0.1F;
  const std::vector<std::int32_t>& parents = whole.parents();
  std::vector<Index> surplus(parents.size());
  for (Index y = 0; y < transparent.shape(0); ++y) {
    for (Index x = 0; x < transparent.shape(1); ++x) {
      if (const std::int32_t leaf = whole.leaves()(y, x); leaf != no_leaf)
        surplus[leaf] += transparent(y, x) != 0 ? 1 : -1;
    }
  }
  for (std::size_t node = 0; node + 1 < parents.size(); ++node)
    surplus[parents[node]] += surplus[node];
  std::vector<bool> is_ground(parents.size());
  for (std::size_t node = parents.size(); node-- > 0;) {
    const bool inherits = node + 1 < parents.size() && whole.heights()[parents[node]] <= faint;
    is_ground[node] = inherits ? is_ground[parents[node]] : surplus[node] > 0;
  }
  return is_ground;
}

/// The silhouette's contour runs a little inside the visible pixels. Those beyond it join the leaf
/// within, or they would remain as thin regions of their own.
void absorb_fringe(View<std::int32_t, 2> leaves, const std::vector<bool>& is_ground) {
  constexpr int fringe_width = 4;
  const auto [height, width] = leaves.shape();
  std::vector<std::pair<std::int32_t*, std::int32_t>> changes;
  for (int ring = 0; ring < fringe_width; ++ring, changes.clear()) {
    for (Index y = 0; y < height; ++y) {
      for (Index x = 0; x < width; ++x) {
        if (leaves(y, x) == no_leaf || !is_ground[leaves(y, x)]) continue;
        for (const auto& [row, column] :
             {std::pair(y - 1, x), {y, x - 1}, {y, x + 1}, {y + 1, x}}) {
          if (!within(row, height) || !within(column, width)) continue;
          if (leaves(row, column) != no_leaf && !is_ground[leaves(row, column)])
            changes.emplace_back(&leaves(y, x), leaves(row, column));
        }
      }
    }
    for (const auto& [pixel, leaf] : changes) *pixel = leaf;
  }
}

/// Numbers the connected pieces of the leaves in row order, and returns each one's old leaf.
std::vector<std::int32_t> split_into_pieces(View<std::int32_t, 2> leaves) {
  const auto width = static_cast<std::int32_t>(leaves.shape(1));
  std::int32_t* leaf = leaves.data();
  DisjointSets pieces(leaves.size());
  for (std::int32_t pixel = 0; pixel < pieces.size(); ++pixel) {
    if (leaf[pixel] == no_leaf) continue;
    if (pixel % width > 0 && leaf[pixel - 1] == leaf[pixel]) pieces.join(pixel, pixel - 1);
    if (pixel >= width && leaf[pixel - width] == leaf[pixel]) pieces.join(pixel, pixel - width);
  }
  std::vector<std::int32_t> origins;
  for (std::int32_t pixel = 0; pixel < pieces.size(); ++pixel) {
    if (leaf[pixel] == no_leaf) continue;
    const std::int32_t first = pieces.root_of(pixel);
    if (first == pixel) origins.push_back(leaf[pixel]);
    leaf[pixel] = first == pixel ? static_cast<std::int32_t>(origins.size()) - 1 : leaf[first];
  }
  return origins;
}

}  // namespace

Hierarchy without_ground(const Hierarchy& whole, View<const std::uint8_t, 2> transparent) {
  MergeTree tree{.leaves = converted<std::int32_t>(whole.leaves()), .with_ground = whole};
  for (Index y = 0; y < transparent.shape(0); ++y) {
    for (Index x = 0; x < transparent.shape(1); ++x) {
      if (transparent(y, x) != 0) tree.leaves(y, x) = no_leaf;
    }
  }
  absorb_fringe(tree.leaves, ground_nodes(whole, transparent));
  const std::vector<std::int32_t> origins = split_into_pieces(tree.leaves);

  // Neighbours merge in the order in which they met in the whole hierarchy.
  const CommonAncestors ancestor_of(whole.parents());
  std::vector<std::tuple<std::int32_t, std::int32_t, std::int32_t>> borders;
  for_each_crack(tree.leaves, [&](const Crack& crack) {
    borders.emplace_back(ancestor_of(origins[crack.leaf], origins[crack.earlier_leaf]), crack.leaf,
                         crack.earlier_leaf);
  });
  std::ranges::sort(borders);
  TreeBuilder builder(tree, static_cast<std::int32_t>(origins.size()));
  for (const auto& [node, a, b] : borders) builder.merge(a, b, whole.heights()[node]);
  builder.join_pieces();
  return std::move(tree).to_hierarchy();
}

}  // namespace damascene::detail
