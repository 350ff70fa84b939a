// Cutting a hierarchy and spreading seeds both replay its merges, and skip some of them.
#include <damascene/regions.hpp>

#include <numeric>
#include <optional>

#include "common_ancestors.hpp"
#include "core/checks.hpp"
#include "core/disjoint_sets.hpp"
#include "core/portable.hpp"
#include "cracks.hpp"

namespace damascene {
namespace {

using namespace detail;

constexpr const char* cuts_stage = "regions";

/// Returns for each merge a crack between its two parts: the first one between the two leaves with
/// the longest common border. Regions that are joined across these stay connected, whichever merges
/// are skipped. A merge of a mask's separate pieces gets `no_leaf`.
std::vector<Crack> bridges_of(const Hierarchy& hierarchy) {
  const auto leaves_of = [](const Crack& crack) {
    return std::minmax({crack.leaf, crack.earlier_leaf});
  };
  // Counting first is quicker than growing the list, which would also take twice its memory.
  std::size_t count = 0;
  for_each_crack(hierarchy.leaves(), [&](const Crack& /*crack*/) { ++count; });
  std::vector<Crack> cracks;
  cracks.reserve(count);
  for_each_crack(hierarchy.leaves(), [&](const Crack& crack) { cracks.push_back(crack); });
  std::ranges::stable_sort(cracks, {}, leaves_of);

  const CommonAncestors ancestor_of(hierarchy.parents());
  std::vector<Crack> bridges(max(hierarchy.leaf_count() - 1, 0), {.leaf = no_leaf});
  std::vector<Index> longest(bridges.size());
  for (auto first = cracks.begin(), end = first; first != cracks.end(); first = end) {
    while (end != cracks.end() && leaves_of(*end) == leaves_of(*first)) ++end;
    const Index merge = ancestor_of(first->leaf, first->earlier_leaf) - hierarchy.leaf_count();
    if (end - first <= longest[merge]) continue;
    longest[merge] = end - first;
    bridges[merge] = *first;
  }
  return bridges;
}

/// Returns the area in pixels of each merge's smaller part.
std::vector<Index> smaller_areas(const Hierarchy& hierarchy) {
  const std::vector<std::int32_t>& parents = hierarchy.parents();
  const View<const std::int32_t, 2> leaves = hierarchy.leaves();
  std::vector<Index> areas(parents.size());
  for (const std::int32_t leaf : std::span(leaves.data(), leaves.size())) {
    if (leaf != no_leaf) ++areas[leaf];
  }
  std::vector<Index> least(max(hierarchy.leaf_count() - 1, 0), leaves.size());
  for (std::size_t node = 0; node + 1 < parents.size(); ++node) {
    areas[parents[node]] += areas[node];
    Index& area = least[parents[node] - hierarchy.leaf_count()];
    area = std::min(area, areas[node]);
  }
  return least;
}

bool is_kept(float height, Index regions_above, const CutOptions& options) {
  return height > options.threshold &&
         (options.max_regions == 0 || regions_above < options.max_regions);
}

/// Joins the leaves across the merges that the options remove, and returns how many regions remain.
Index join_across_bridges(const Hierarchy& hierarchy, const CutOptions& options,
                          DisjointSets& sets) {
  const std::vector<Crack> bridges = bridges_of(hierarchy);
  const std::vector<Index> areas = smaller_areas(hierarchy);
  Index regions = min(hierarchy.leaf_count(), 1);
  for (Index merge = std::ssize(bridges) - 1; merge >= 0; --merge) {
    const bool stays =
        is_kept(hierarchy.heights()[hierarchy.leaf_count() + merge], regions, options) &&
        areas[merge] >= options.min_area;
    if (stays || bridges[merge].leaf == no_leaf) {
      ++regions;
    } else {
      sets.join(bridges[merge].leaf, bridges[merge].earlier_leaf);
    }
  }
  return regions;
}

/// Does the same without looking at the pixels, if the regions are whole subtrees. They need not be
/// with a least area, or where a merge at height 1 goes, which may join a mask's separate pieces.
std::optional<Index> join_subtrees(const Hierarchy& hierarchy, const CutOptions& options,
                                   DisjointSets& sets) {
  const Index leaves = hierarchy.leaf_count();
  if (options.min_area > 1 || leaves == 0) return {};
  const std::vector<float>& heights = hierarchy.heights();
  Index top = std::ssize(heights) - 1, regions = 1;
  for (; top >= leaves && is_kept(heights[top], regions, options); --top) ++regions;
  if (heights[top] >= 1) return {};
  std::vector<std::int32_t> members(top + 1, no_leaf);
  std::iota(members.begin(), members.begin() + leaves, 0);
  for (Index node = 0; node < top; ++node) {
    const std::int32_t parent = hierarchy.parents()[node];
    if (parent > top) continue;
    if (members[parent] != no_leaf) sets.join(members[parent], members[node]);
    members[parent] = members[node];
  }
  return regions;
}

/// Labels each pixel of a seeded leaf by its nearest seed there, so a leaf may hold several labels.
void fill_seeded_leaves(View<const std::int32_t, 2> leaves, View<std::int32_t, 2> labels) {
  const auto [height, width] = leaves.shape();
  std::vector<std::pair<std::int32_t, std::int32_t>> reached;
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      if (labels(y, x) != 0) reached.emplace_back(y, x);
    }
  }
  require(!reached.empty(), cuts_stage, "there is no seed");
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const auto [y, x] = reached[next];
    for (const auto& [row, column] : {std::pair(y - 1, x), {y, x - 1}, {y, x + 1}, {y + 1, x}}) {
      if (!within(row, height) || !within(column, width)) continue;
      if (labels(row, column) != 0 || leaves(row, column) != leaves(y, x)) continue;
      labels(row, column) = labels(y, x);
      reached.emplace_back(row, column);
    }
  }
}

}  // namespace

Index cut_hierarchy(const Hierarchy& hierarchy, View<std::int32_t, 2> labels,
                    const CutOptions& options) {
  const View<const std::int32_t, 2> leaves = hierarchy.leaves();
  require(!leaves.empty(), cuts_stage, "the hierarchy is empty");
  require_host_view(cuts_stage, "labels", labels, leaves.shape());
  require_range(cuts_stage, "threshold", options.threshold, 0, 1);
  require(options.max_regions >= 0 && options.min_area >= 0, cuts_stage,
          "max_regions and min_area must not be negative");

  DisjointSets sets(hierarchy.leaf_count());
  std::optional<Index> regions = join_subtrees(hierarchy, options, sets);
  if (!regions) regions = join_across_bridges(hierarchy, options, sets);
  // With `no_leaf` first, the pixels need no branch.
  std::vector<std::int32_t> numbers = sets.numbered();
  numbers.insert(numbers.begin(), -1);
  for (Index y = 0; y < leaves.shape(0); ++y) {
    for (Index x = 0; x < leaves.shape(1); ++x) labels(y, x) = numbers[leaves(y, x) - no_leaf] + 1;
  }
  return *regions;
}

void spread_seeds(const Hierarchy& hierarchy, View<const std::int32_t, 2> seeds,
                  View<std::int32_t, 2> labels) {
  const View<const std::int32_t, 2> leaves = hierarchy.leaves();
  require(!leaves.empty(), cuts_stage, "the hierarchy is empty");
  require_host_view(cuts_stage, "seeds", seeds, leaves.shape());
  require_host_view(cuts_stage, "labels", labels, leaves.shape());
  const auto for_each_pixel = [&](const auto& visit) {
    for (Index y = 0; y < leaves.shape(0); ++y) {
      for (Index x = 0; x < leaves.shape(1); ++x) visit(y, x);
    }
  };
  for_each_pixel(
      [&](Index y, Index x) { labels(y, x) = leaves(y, x) == no_leaf ? 0 : seeds(y, x); });
  fill_seeded_leaves(leaves, labels);

  // The leaves without seeds gather in sets, each until it meets a label.
  DisjointSets sets(hierarchy.leaf_count());
  std::vector<std::int32_t> set_labels(hierarchy.leaf_count());
  const auto label_at = [&](Index y, Index x) {
    return labels(y, x) != 0 || leaves(y, x) == no_leaf ? labels(y, x)
                                                        : set_labels[sets.root_of(leaves(y, x))];
  };
  for (const Crack& bridge : bridges_of(hierarchy)) {
    if (bridge.leaf == no_leaf) break;
    const std::int32_t here = label_at(bridge.y, bridge.x);
    const std::int32_t there =
        bridge.is_above ? label_at(bridge.y - 1, bridge.x) : label_at(bridge.y, bridge.x - 1);
    if (here == 0 && there == 0) {
      sets.join(bridge.leaf, bridge.earlier_leaf);
    } else if (here == 0) {
      set_labels[sets.root_of(bridge.leaf)] = there;
    } else if (there == 0) {
      set_labels[sets.root_of(bridge.earlier_leaf)] = here;
    }
  }
  for_each_pixel([&](Index y, Index x) { labels(y, x) = label_at(y, x); });
}

}  // namespace damascene
