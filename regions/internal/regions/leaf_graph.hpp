#pragma once
#include <span>
#include <vector>

#include <damascene/selection.hpp>

namespace damascene::detail {

/// A `LeafGraph` holds what a selection needs of a hierarchy's pixels, so that a prompt takes time
/// by the number of leaves.
struct LeafGraph {
  /// A `Run` holds the columns from `left` up to `right` of one row.
  struct Run {
    std::int32_t leaf, left, right;
  };
  struct Link {
    std::int32_t leaf, length;  ///< The neighbour shares this many sides of pixels.
    float height;
  };

  explicit LeafGraph(const Hierarchy& hierarchy);

  /// Leaves out the masked pixels.
  std::span<const Run> runs_in(Index row) const {
    return {runs.data() + first_runs[row], runs.data() + first_runs[row + 1]};
  }
  std::span<const Link> links_of(Index leaf) const {
    return {links.data() + first_links[leaf], links.data() + first_links[leaf + 1]};
  }

  std::vector<Run> runs;
  std::vector<Link> links;
  std::vector<Index> first_runs, first_links;
  std::vector<double> areas;  ///< Each node has one, and the leaves come first.
  /// Each leaf has this many sides of pixels on the image's border.
  std::vector<double> border_lengths;
};

/// Returns the graph, which the first call makes and the hierarchy keeps.
const LeafGraph& leaf_graph_of(const Hierarchy& hierarchy);

}  // namespace damascene::detail
