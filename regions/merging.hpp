#pragma once
#include <mutex>
#include <vector>

#include "core/disjoint_sets.hpp"
#include "cracks.hpp"
#include "regions/hierarchy_parts.hpp"
#include "regions/leaf_graph.hpp"

namespace damascene::detail {

struct MergeTree {
  struct Cache {
    std::once_flag made;
    std::optional<LeafGraph> graph;
  };

  Array<std::int32_t, 2> leaves;
  std::vector<std::int32_t> parents;
  std::vector<float> heights;
  std::optional<Hierarchy> with_ground;
  std::shared_ptr<Cache> cache = std::make_shared<Cache>();

  Hierarchy to_hierarchy() &&;
  static const MergeTree& of(const Hierarchy& hierarchy) { return *hierarchy.tree_; }
};

/// A `TreeBuilder` fills a tree's nodes from merges that come in order.
class TreeBuilder {
 public:
  TreeBuilder(MergeTree& tree, std::int32_t leaves);

  /// Merges the regions of two leaves, unless they are one already.
  void merge(std::int32_t a, std::int32_t b, float height);
  /// Joins the separate pieces of a mask, which share no border, at height 1.
  void join_pieces();

 private:
  MergeTree& tree_;
  DisjointSets regions_;
  std::vector<std::int32_t> nodes_;  ///< Each region's root has its node here.
};

/// Repeatedly merges the two regions whose common cracks have the least mean strength. On a GPU it
/// takes no more memory than the watershed has taken.
MergeTree merge_regions(Context& context, Cracks cracks, const MaskBox& masked = {},
                        const HeightOfMean& height_of = gpb_height,
                        const RegionOutputs& outputs = {});

/// Does the work of `draw_ucm`, with `leaves` in either memory.
void draw_tree(Context& context, const MergeTree& tree, View<const std::int32_t, 2> leaves,
               View<float, 2> ucm);

}  // namespace damascene::detail
