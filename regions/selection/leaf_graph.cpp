#include "regions/leaf_graph.hpp"

#include <numeric>
#include <unordered_map>

#include "../common_ancestors.hpp"
#include "../merging.hpp"

namespace damascene::detail {

LeafGraph::LeafGraph(const Hierarchy& hierarchy)
    : first_runs{0},
      first_links(hierarchy.leaf_count() + 1),
      areas(hierarchy.parents().size()),
      border_lengths(hierarchy.leaf_count()) {
  const View<const std::int32_t, 2> leaves = hierarchy.leaves();
  const auto [height, width] = leaves.shape();
  std::unordered_map<Index, std::int32_t> lengths;
  const auto touch = [&](Index a, Index b, std::int32_t length) {
    if (a != b && length > 0) lengths[std::min(a, b) << 32 | std::max(a, b)] += length;
  };
  for (Index y = 0; y < height; ++y) {
    const std::int32_t* row = &leaves(y, 0);
    Index above = first_runs[std::max<Index>(y - 1, 0)];
    for (std::int32_t left = 0, right = 0; left < width; left = right) {
      const std::int32_t leaf = row[left];
      while (right < width && row[right] == leaf) ++right;
      if (leaf == no_leaf) continue;
      runs.push_back({leaf, left, right});
      areas[leaf] += right - left;
      for (const bool is_on_border : {y == 0, y == height - 1})
        border_lengths[leaf] += is_on_border ? right - left : 0;
      for (const bool is_on_border : {left == 0, right == width})
        border_lengths[leaf] += is_on_border ? 1 : 0;
      if (left > 0 && row[left - 1] != no_leaf) touch(leaf, row[left - 1], 1);
      for (; above < first_runs[y] && runs[above].left < right; ++above) {
        const Run& other = runs[above];
        touch(leaf, other.leaf, std::min(right, other.right) - std::max(left, other.left));
        if (other.right > right) break;
      }
    }
    first_runs.push_back(std::ssize(runs));
  }
  for (std::size_t node = 0; node + 1 < areas.size(); ++node)
    areas[hierarchy.parents()[node]] += areas[node];

  // The order of a leaf's links is that of its sums, which must not depend on the hash table.
  std::vector<std::pair<Index, std::int32_t>> pairs;
  pairs.reserve(2 * lengths.size());
  for (const auto& [pair, length] : lengths)
    pairs.insert(pairs.end(), {{pair, length}, {(pair & INT32_MAX) << 32 | pair >> 32, length}});
  std::ranges::sort(pairs);
  const CommonAncestors ancestor_of(hierarchy.parents());
  links.reserve(pairs.size());
  for (const auto& [pair, length] : pairs) {
    const auto leaf = static_cast<std::int32_t>(pair >> 32);
    const auto other = static_cast<std::int32_t>(pair & INT32_MAX);
    links.push_back({other, length, hierarchy.heights()[ancestor_of(leaf, other)]});
    ++first_links[leaf + 1];
  }
  std::partial_sum(first_links.begin(), first_links.end(), first_links.begin());
}

const LeafGraph& leaf_graph_of(const Hierarchy& hierarchy) {
  MergeTree::Cache& cache = *MergeTree::of(hierarchy).cache;
  std::call_once(cache.made, [&] { cache.graph.emplace(hierarchy); });
  return *cache.graph;
}

}  // namespace damascene::detail
