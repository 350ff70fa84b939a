// These functions turn boundaries into regions, by the oriented watershed and its merge tree.
//
// A hierarchy lies in host memory, as do the views of the calls that take no context.
// Any number of threads may read one hierarchy.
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

/// A `Hierarchy` is a binary tree over n finest regions, which are the nodes 0 to n - 1. Merge i is
/// node n + i, and the last node is the whole image. Every node is a 4-connected region, except the
/// last ones, which join the separate pieces of a mask at height 1. Copies share their data.
class Hierarchy {
 public:
  /// Makes an empty hierarchy, which has no pixels and no nodes.
  Hierarchy();

  /// Returns each pixel's finest region as [y][x], or -1 where the pixel is masked or transparent.
  View<const std::int32_t, 2> leaves() const;
  Index leaf_count() const;
  /// Returns each node's parent, as `higra.Tree` takes them. The root is its own parent.
  const std::vector<std::int32_t>& parents() const;
  /// Returns the strength of the boundary that each node removes. It is 0 for the leaves,
  /// and then ascends to at most 1.
  const std::vector<float>& heights() const;
  /// Returns SciPy's linkage matrix: each merge's two nodes, its height, and its number of leaves.
  std::vector<std::array<double, 4>> linkage() const;

 private:
  friend struct detail::MergeTree;

  std::shared_ptr<const detail::MergeTree> tree_;
};

/// `oriented` is gPb [8][y][x], finite, and in either memory; a single plane serves for all
/// orientations. A value belongs to its pixel's top left corner. Heights are calibrated for
/// strengths up to about 1. Waits for the device.
Hierarchy build_hierarchy(Context& context, View<const float, 3> oriented);

/// Builds the hierarchy of the pixels where `mask` [y][x] is not 0. The others belong to no region,
/// and nothing merges across them. `oriented` is as for `build_hierarchy`,
/// and must be finite on masked pixels too.
Hierarchy build_masked_hierarchy(Context& context, View<const float, 3> oriented,
                                 View<const std::uint8_t, 2> mask);

/// Writes the ultrametric contour map. With 2H+1 rows and 2W+1 columns it is Berkeley's `ucm2`,
/// whose odd rows and columns are the pixels. With H and W, ucm(y, x) is ucm2(2y+2, 2x+2).
void draw_ucm(const Hierarchy& hierarchy, View<float, 2> ucm);
/// Draws it with the context's GPU or threads. `ucm` lies in either memory. Waits for the device.
void draw_ucm(Context& context, const Hierarchy& hierarchy, View<float, 2> ucm);

struct CutOptions {
  float threshold = 0;  ///< Boundaries up to this strength are removed.
  /// The weakest other boundaries are removed until at most this many regions
  /// remain; 0 sets no limit.
  Index max_regions = 0;
  /// Before `max_regions` applies, each region of fewer pixels joins a neighbour
  /// across its weakest boundary.
  Index min_area = 0;
};

/// Writes each pixel's region, numbered from 1 in row order, and returns the number of regions.
/// Masked pixels get 0, and a mask's separate pieces never join.
Index cut_hierarchy(const Hierarchy& hierarchy, View<std::int32_t, 2> labels,
                    const CutOptions& options = {});

/// Divides the image into about `count` connected regions of like size, which follow the
/// hierarchy's boundaries, and returns their number. Each separate piece of a mask gets at least
/// one. `labels` lies in either memory, and is numbered as by `cut_hierarchy`. Waits for the
/// device.
Index find_superpixels(Context& context, const Hierarchy& hierarchy, Index count,
                       View<std::int32_t, 2> labels);

/// Gives each pixel the label of the seed that it reaches across the weakest boundary. `seeds` is 0
/// where there is none; seeds keep their labels. Pixels that no seed reaches get 0.
/// `labels` may be the same view as `seeds`.
void spread_seeds(const Hierarchy& hierarchy, View<const std::int32_t, 2> seeds,
                  View<std::int32_t, 2> labels);

}  // namespace damascene
