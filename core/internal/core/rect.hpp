#pragma once
#include "core/portable.hpp"

namespace damascene::detail {

/// Returns `rect` grown by `halo` on each side, and clipped to a grid of `size`.
constexpr Rect with_halo(const Rect& rect, Index halo, const Shape<2>& size) {
  const Index y = max(rect.y - halo, 0);
  const Index x = max(rect.x - halo, 0);
  return {y, x, min(rect.y + rect.height + halo, size[0]) - y,
          min(rect.x + rect.width + halo, size[1]) - x};
}

constexpr bool same_rect(const Rect& a, const Rect& b) {
  return a.y == b.y && a.x == b.x && a.height == b.height && a.width == b.width;
}

/// Counts `rect`'s position from the corner of `outer`.
constexpr Rect relative_to(const Rect& rect, const Rect& outer) {
  return {rect.y - outer.y, rect.x - outer.x, rect.height, rect.width};
}

}  // namespace damascene::detail
