// A graph that sees all of its image takes a large one in overlapping windows. Their logits are
// blended, so the time and the memory of attention follow the pixels, and not their square.
#pragma once
#include "network/pass.hpp"

namespace damascene::detail {

/// A `WindowAxis` spreads windows of one length evenly over an axis, from whole cells to whole
/// cells.
struct WindowAxis {
  /// Neighbours share at least this many pixels, across which one fades into the other.
  static constexpr int overlap = 128;
  int cell, cells;
  int count, length;  ///< The length counts pixels, as do the places below.

  WindowAxis(Index pixels, int cell_side, int longest);

  constexpr int start_of(int window) const {
    return static_cast<int>(Index{window} * (cells - length / cell) / max(count - 1, 1)) * cell;
  }
  /// Returns a window's share of a pixel. All windows' shares add up to 1.
  DAMASCENE_PORTABLE float share(int window, int pixel) const {
    const auto weight = [&](int own) {
      const int inside = pixel - start_of(own);
      const int before = own == 0 ? overlap : inside + 1;
      const int after = own == count - 1 ? overlap : length - inside;
      const auto ramp = static_cast<float>(min(min(before, after), int{overlap}));
      return within(own, count) && within(inside, length) ? ramp * ramp : 0;
    };
    return weight(window) / (weight(window - 2) + weight(window - 1) + weight(window) +
                             weight(window + 1) + weight(window + 2));
  }
};

std::array<WindowAxis, 2> windows_of(const Graph& graph, const Shape<2>& size);

/// Writes the logits of `image` [y][x][channel], which is mirrored to whole cells at its far
/// borders. `logits` must be contiguous.
void run_in_windows(Context& context, const SharedGraph& graph, View<const float, 3> image,
                    View<float, 2> logits);
Workspace windows_workspace(Context& context, const Graph& graph, const Shape<2>& size);

}  // namespace damascene::detail
