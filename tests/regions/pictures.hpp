// These helpers make boundary maps for the regions' tests, and check label maps.
#pragma once
#include <map>
#include <set>

#include <damascene/regions.hpp>

#include "tests/support/support.hpp"

namespace damascene::test {

using Labels = Array<std::int32_t, 2>;

/// Returns one plane of strengths, which serves for all orientations.
template <class Strength>
Array<float, 3> relief_of(const Shape<2>& size, const Strength& strength) {
  Array<float, 3> relief({1, size[0], size[1]});
  for (Index y = 0; y < size[0]; ++y) {
    for (Index x = 0; x < size[1]; ++x) relief(0, y, x) = static_cast<float>(strength(y, x));
  }
  return relief;
}

/// Returns vertical boundaries. `columns` gives the strength on each column's left side.
inline Array<float, 3> walls(const std::map<Index, float>& columns,
                             const Shape<2>& size = {6, 30}) {
  return relief_of(size,
                   [&](Index /*y*/, Index x) { return columns.contains(x) ? columns.at(x) : 0; });
}

inline Hierarchy hierarchy_of(View<const float, 3> oriented) {
  Context context(Backend::cpu);
  return build_hierarchy(context, oriented);
}

inline Labels cut(const Hierarchy& hierarchy, const CutOptions& options) {
  Labels labels(hierarchy.leaves().shape());
  const Index regions = cut_hierarchy(hierarchy, labels, options);
  EXPECT_EQ(regions, std::ranges::max(values_of(labels)));
  return labels;
}

/// Labels the components that `joined(y, x, dy, dx)` links, from 1 in row-major order.
template <class Joined>
Labels pieces_of(const Shape<2>& size, const Joined& joined) {
  Labels pieces(size);
  std::int32_t count = 0;
  for (Index start = 0; start < pieces.size(); ++start) {
    if (pieces.data()[start] != 0) continue;
    pieces.data()[start] = ++count;
    for (std::vector<Index> open{start}; !open.empty();) {
      const Index y = open.back() / size[1];
      const Index x = open.back() % size[1];
      open.pop_back();
      for (const auto& [dy, dx] : {std::pair(0, 1), {1, 0}, {0, -1}, {-1, 0}}) {
        if (!detail::within(y + dy, size[0]) || !detail::within(x + dx, size[1])) continue;
        if (pieces(y + dy, x + dx) != 0 || !joined(y, x, dy, dx)) continue;
        pieces(y + dy, x + dx) = count;
        open.push_back((y + dy) * size[1] + x + dx);
      }
    }
  }
  return pieces;
}

inline Labels connected_pieces(const Labels& labels) {
  return pieces_of(labels.shape(), [&](Index y, Index x, int dy, int dx) {
    return labels(y, x) == labels(y + dy, x + dx);
  });
}

/// Returns whether each region of `fine` lies within one of `coarse`.
inline bool is_nested(const Labels& fine, const Labels& coarse) {
  std::map<std::int32_t, std::int32_t> holders;
  for (Index i = 0; i < fine.size(); ++i) {
    if (holders.try_emplace(fine.data()[i], coarse.data()[i]).first->second != coarse.data()[i])
      return false;
  }
  return true;
}

}  // namespace damascene::test
