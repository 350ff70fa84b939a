// Boundaries as strengths on the cracks between pixels, and the finest regions that they enclose.
#pragma once
#include <vector>

#include <damascene/array.hpp>

namespace damascene::detail {

/// Each pixel's upper and left crack. A further row and column hold the image's other two sides.
struct Cracks {
  Array<float, 2> above;
  Array<float, 2> left;
};

/// From strengths at the pixels' top left corners. No single pixel is left enclosed.
Cracks find_cracks(Context& host, View<const float, 2> strengths);

inline constexpr std::int32_t no_leaf = -1;

/// Numbers the pixels that are joined across cracks of 0, in row order, but for those that hold
/// `no_leaf`. Returns the regions' count.
std::int32_t label_leaves(const Cracks& cracks, View<std::int32_t, 2> leaves);

/// The upper or the left side of a pixel, where another leaf lies beyond.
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
      // Listed first, as a branch for each pixel would often be mispredicted.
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
