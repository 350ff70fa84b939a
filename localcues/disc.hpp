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

int wedge_of(int dy, int dx);

struct DiscOffset {
  int dy;
  int dx;
};

/// Returns each wedge's offsets that lie within `radius` and beyond `inner_radius` (-1 for none),
/// column by column.
std::array<std::vector<DiscOffset>, wedges> ring_offsets(int inner_radius, int radius);

/// Returns `region` or, if there is none, all of an image of `size`.
/// @throws InvalidArgument if the region is empty or reaches outside the image.
Rect checked_region(const char* stage, const std::optional<Rect>& region, const Shape<2>& size);

}  // namespace damascene::detail
