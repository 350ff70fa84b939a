// The disc is divided into 16 wedges about the centre pixel's top-left corner.
#pragma once
#include <array>
#include <optional>
#include <vector>

#include <damascene/view.hpp>

#include "localcues/limits.hpp"

namespace damascene::detail {

inline constexpr int wedges = 16;
inline constexpr int max_radii = 4;

/// The wedges turn from below the centre to its right. An offset on a diagonal lies exactly between
/// two wedges, and belongs to the later one.
constexpr int wedge_of(int dy, int dx) {
  const int quadrant = dx >= 0 ? (dy >= 0 ? 0 : 1) : (dy < 0 ? 2 : 3);
  const int down = dy >= 0 ? 2 * dy + 1 : -2 * dy - 1, right = dx >= 0 ? 2 * dx + 1 : -2 * dx - 1;
  const int along = quadrant % 2 == 0 ? down : right, across = quadrant % 2 == 0 ? right : down;
  // The slopes between the wedges are sqrt(2) - 1, 1 and sqrt(2) + 1.
  const auto exceeds_root = [&](int length) { return length * length > 2 * along * along ? 1 : 0; };
  return 4 * quadrant +
         (across < along ? exceeds_root(across + along) : 2 + exceeds_root(across - along));
}

/// An `inner_radius` of -1 makes the ring a disc.
constexpr bool is_in_ring(int dy, int dx, int inner_radius, int radius) {
  const int squared = dy * dy + dx * dx;
  return squared <= radius * radius && (inner_radius < 0 || squared > inner_radius * inner_radius);
}

struct DiscOffset {
  int dy;
  int dx;
};

/// Returns each wedge's offsets in a ring, column by column.
std::array<std::vector<DiscOffset>, wedges> ring_offsets(int inner_radius, int radius);

/// Returns `region` or, if there is none, all of an image of `size`.
/// @throws InvalidArgument if the region is empty or reaches outside the image.
Rect checked_region(const char* stage, const std::optional<Rect>& region, const Shape<2>& size);

}  // namespace damascene::detail
