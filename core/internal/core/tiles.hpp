// Large images are worked on in tiles, whose side the memory budget decides.
#pragma once
#include <vector>

#include "core/portable.hpp"

namespace damascene::detail {

/// These sides are tried in turn. At the first, a tile's halo is a small fraction of the work; at
/// the last, it is most of it.
inline constexpr std::array<Index, 8> tile_sides{640, 448, 320, 224, 160, 112, 80, 56};

/// Returns the size that divides a grid into equal tiles with sides of at most `side`. A narrow
/// grid's tiles may be as much longer as they are narrower.
constexpr Shape<2> tile_size(const Shape<2>& size, Index side) {
  const Index narrowest = min(size[0], size[1]);
  const Index longest = narrowest < side ? side / narrowest * side : side;
  return {divide_up(size[0], divide_up(size[0], longest)),
          divide_up(size[1], divide_up(size[1], longest))};
}

/// Returns the size that no tile exceeds with `halo` more pixels on each side.
constexpr Shape<2> tile_size_with_halo(const Shape<2>& size, Index side, Index halo) {
  const Shape<2> tile = tile_size(size, side);
  return {min(tile[0] + 2 * halo, size[0]), min(tile[1] + 2 * halo, size[1])};
}

/// Covers a grid with tiles, in row order.
inline std::vector<Rect> tiles_of(const Shape<2>& size, Index side) {
  const auto [height, width] = tile_size(size, side);
  std::vector<Rect> tiles;
  for (Index y = 0; y < size[0]; y += height) {
    for (Index x = 0; x < size[1]; x += width)
      tiles.push_back({y, x, min(height, size[0] - y), min(width, size[1] - x)});
  }
  return tiles;
}

}  // namespace damascene::detail
