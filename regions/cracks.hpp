// Boundaries are stored as strengths on the cracks between pixels, and enclose the finest regions.
#pragma once
#include <vector>

#include <damascene/array.hpp>

#include "crack_ops.hpp"

namespace damascene::detail {

/// `Cracks` owns what `CrackViews` shows.
struct Cracks {
  Array<float, 2> above;
  Array<float, 2> left;

  CrackViews views() const { return {above, left}; }
};

/// Finds the cracks from strengths at the pixels' top left corners, and leaves no single pixel
/// enclosed. All lie in the context's memory.
Cracks find_cracks(Context& context, Array<float, 2> strengths);

/// Numbers, in row order, the regions that are connected across cracks of strength 0, and returns
/// their count. Pixels where a `mask` is 0 get `no_leaf`.
std::int32_t label_leaves(Context& context, const Cracks& cracks, View<const std::uint8_t, 2> mask,
                          View<std::int32_t, 2> leaves);

/// A `Crack` is the upper or left side of a pixel, where another leaf lies beyond.
struct Crack {
  Index y;
  Index x;
  bool is_above;
  std::int32_t leaf;
  std::int32_t earlier_leaf;
};

template <class Visit>
void for_each_crack(View<const std::int32_t, 2> leaves, const Visit& visit) {
  const Index width = leaves.shape(1);
  std::vector<Index> columns(width);
  for (Index y = 0; y < leaves.shape(0); ++y) {
    const std::int32_t* row = &leaves(y, 0);
    const auto visit_side = [&](bool is_above) {
      const Index step = is_above ? leaves.stride(0) : 1;
      // The columns are listed first, as a branch for each pixel would often be mispredicted.
      Index count = 0;
      for (Index x = is_above ? 0 : 1; x < width; ++x) {
        columns[count] = x;
        count += row[x] != row[x - step] ? 1 : 0;
      }
      for (const Index x : std::span(columns.data(), count)) {
        if (row[x] != no_leaf && row[x - step] != no_leaf)
          visit(Crack{y, x, is_above, row[x], row[x - step]});
      }
    };
    if (y > 0) visit_side(true);
    visit_side(false);
  }
}

}  // namespace damascene::detail
