#include "cracks.hpp"

#include "core/disjoint_sets.hpp"
#include "core/portable.hpp"

namespace damascene::detail {
namespace {

bool is_enclosed(const Cracks& cracks, Index y, Index x) {
  return smaller(smaller(cracks.above(y, x), cracks.above(y + 1, x)),
                 smaller(cracks.left(y, x), cracks.left(y, x + 1))) > 0;
}

/// Opens the pixel at the corner where the boundaries that lead away are weakest.
void open_pixel(const Cracks& cracks, Index y, Index x) {
  const Index height = cracks.above.shape(0) - 1;
  const Index width = cracks.above.shape(1) - 1;
  float least = INFINITY;
  float* opened = nullptr;
  float* kept = nullptr;
  for (const auto& [dy, dx] : {std::pair(-1, -1), {1, -1}, {1, 1}, {-1, 1}}) {
    if (!within(y + dy, height) || !within(x + dx, width)) continue;
    const Index corner_y = y + (dy + 1) / 2;
    const Index corner_x = x + (dx + 1) / 2;
    const float upright = cracks.left(y + dy, corner_x);
    const float level = cracks.above(corner_y, x + dx);
    if (larger(upright, level) >= least) continue;
    least = larger(upright, level);
    opened = &cracks.left(y, corner_x);
    kept = &cracks.above(corner_y, x);
    if (upright >= level) std::swap(opened, kept);
  }
  if (opened == nullptr) return;
  *opened = 0;
  *kept = least;
}

}  // namespace

Cracks find_cracks(Context& host, View<const float, 2> strengths) {
  const auto [height, width] = strengths.shape();
  Cracks cracks{{host, {height + 1, width + 1}}, {host, {height + 1, width + 1}}};
  for (Index y = 0; y <= height; ++y) {
    const float* row = &strengths(smaller(y, height - 1), 0);
    const float* next = &strengths(smaller(y + 1, height - 1), 0);
    float* above = &cracks.above(y, 0);
    float* left = &cracks.left(y, 0);
    for (Index x = 0; x < width - 1; ++x) above[x] = smaller(row[x], row[x + 1]);
    for (Index x = 0; x < width; ++x) left[x] = smaller(row[x], next[x]);
    above[width - 1] = above[width] = row[width - 1];
    left[width] = left[width - 1];
  }

  // Opening one pixel may open its neighbours, and Berkeley's code goes column by column.
  std::vector<std::pair<Index, Index>> enclosed;
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      if (is_enclosed(cracks, y, x)) enclosed.emplace_back(x, y);
    }
  }
  std::ranges::sort(enclosed);
  for (const auto& [x, y] : enclosed) {
    if (is_enclosed(cracks, y, x)) open_pixel(cracks, y, x);
  }
  return cracks;
}

std::int32_t label_leaves(const Cracks& cracks, View<std::int32_t, 2> leaves) {
  constexpr std::int32_t no_set = no_leaf;
  const auto [height, width] = leaves.shape();
  DisjointSets sets;
  for (Index y = 0; y < height; ++y) {
    const float* above = &cracks.above(y, 0);
    const float* left = &cracks.left(y, 0);
    const std::int32_t* row_above = &leaves(larger(y - 1, 0), 0);
    std::int32_t* row = &leaves(y, 0);
    std::int32_t set = no_set;
    for (Index x = 0; x < width; ++x) {
      if (row[x] == no_leaf) {
        set = no_set;
        continue;
      }
      const std::int32_t upper = y == 0 || above[x] > 0 ? no_set : row_above[x];
      const std::int32_t previous = left[x] > 0 ? no_set : set;
      set = larger(upper, previous);
      if (set == no_set) {
        set = sets.add();
      } else if (upper != previous && smaller(upper, previous) != no_set) {
        sets.join(upper, previous);
        set = upper;
      }
      row[x] = set;
    }
  }
  const std::vector<std::int32_t> numbers = sets.numbered();
  for (Index y = 0; y < height; ++y) {
    for (std::int32_t& leaf : std::span(&leaves(y, 0), width)) {
      if (leaf != no_leaf) leaf = numbers[leaf];
    }
  }
  return numbers.empty() ? 0 : std::ranges::max(numbers) + 1;
}

}  // namespace damascene::detail
