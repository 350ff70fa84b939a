// Each stage states its peak use of the context's memory in a function whose name ends in `_bytes`,
// beside the code that allocates. Unless such a function says otherwise, it excludes the arguments
// and results, which the caller owns.
#pragma once
#include <damascene/view.hpp>

namespace damascene::detail {

/// Returns the bytes of `planes` arrays of `T` that each have this height and width.
template <class T = float>
constexpr Index plane_bytes(const Shape<2>& size, Index planes = 1) {
  return Index{sizeof(T)} * planes * size[0] * size[1];
}

/// Returns `size` with `margin` more pixels on each side.
constexpr Shape<2> with_margin(const Shape<2>& size, Index margin) {
  return {size[0] + 2 * margin, size[1] + 2 * margin};
}

}  // namespace damascene::detail
