// From boundaries to regions: the oriented watershed, its merge tree, and what is read from that.
//
// Only building a hierarchy uses the device. A hierarchy, and the other calls' views, lie in host
// memory. Any number of threads may read one hierarchy.
#pragma once
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include <damascene/context.hpp>
#include <damascene/view.hpp>

namespace damascene {

namespace detail {
struct MergeTree;
}

/// A binary tree over n finest regions, which are the nodes 0 to n - 1. Merge i is node n + i, and
/// the last node is the whole image. Every node is a 4-connected region, but for the last ones,
/// which join the separate pieces of a mask at height 1. Copies share their data.
class Hierarchy {
 public:
  /// Has no pixels and no nodes.
  Hierarchy();

  /// Each pixel's finest region, [y][x], or -1 where a mask left it out.
  View<const std::int32_t, 2> leaves() const;
  Index leaf_count() const;
  /// Each node's parent; the root is its own. This is what `higra.Tree` takes.
  const std::vector<std::int32_t>& parents() const;
  /// The strength of the boundary that each node removes: 0 for leaves, then ascending, at most 1.
  const std::vector<float>& heights() const;
  /// SciPy's linkage matrix: each merge's two nodes, its height, and its number of leaves.
  std::vector<std::array<double, 4>> linkage() const;

 private:
  friend struct detail::MergeTree;

  std::shared_ptr<const detail::MergeTree> tree_;
};

/// `oriented` is gPb [8][y][x], finite, and in either memory; a single plane serves for all
/// orientations. A value belongs to its pixel's top left corner. Heights are calibrated for
/// strengths up to about 1. Waits for the device.
Hierarchy build_hierarchy(Context& context, View<const float, 3> oriented);

/// Does the same for the pixels where `mask` [y][x] is not 0. The others belong to no region, and
/// nothing merges across them. `oriented` must be finite there too.
Hierarchy build_masked_hierarchy(Context& context, View<const float, 3> oriented,
                                 View<const std::uint8_t, 2> mask);

/// Writes the ultrametric contour map. With 2H+1 rows and 2W+1 columns it is Berkeley's `ucm2`,
/// whose odd rows and columns are the pixels. With H and W it holds their bottom right corners.
void draw_ucm(const Hierarchy& hierarchy, View<float, 2> ucm);

struct CutOptions {
  float threshold = 0;  ///< Boundaries up to this strength are removed.
  /// Further ones are removed, the weakest first, until this many regions remain; 0 for no bound.
  Index max_regions = 0;
  /// Before that, each region of fewer pixels joins a neighbour across its weakest boundary.
  Index min_area = 0;
};

/// Writes each pixel's region, numbered from 1 in row order, and returns their number. Pixels that
/// were left out get 0, and a mask's separate pieces never join.
Index cut_hierarchy(const Hierarchy& hierarchy, View<std::int32_t, 2> labels,
                    const CutOptions& options = {});

/// Gives each pixel the label of the seed that it reaches across the weakest boundary. `seeds` is 0
/// where there is none; seeds keep their labels. Pixels that no seed reaches get 0. `labels` may be
/// `seeds`.
void spread_seeds(const Hierarchy& hierarchy, View<const std::int32_t, 2> seeds,
                  View<std::int32_t, 2> labels);

}  // namespace damascene
