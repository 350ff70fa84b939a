#include "disc.hpp"

#include <fmt/format.h>

#include <damascene/error.hpp>

namespace damascene::detail {

std::array<std::vector<DiscOffset>, wedges> ring_offsets(int inner_radius, int radius) {
  std::array<std::vector<DiscOffset>, wedges> offsets;
  for (int dx = -radius; dx <= radius; ++dx) {
    for (int dy = -radius; dy <= radius; ++dy) {
      if (is_in_ring(dy, dx, inner_radius, radius)) offsets[wedge_of(dy, dx)].push_back({dy, dx});
    }
  }
  return offsets;
}

Rect checked_region(const char* stage, const std::optional<Rect>& region, const Shape<2>& size) {
  const Rect rect = region.value_or(Rect{0, 0, size[0], size[1]});
  if (rect.y < 0 || rect.x < 0 || rect.height < 1 || rect.width < 1 ||
      rect.height > size[0] - rect.y || rect.width > size[1] - rect.x) {
    throw InvalidArgument(
        fmt::format("{}: the region of {}x{} at row {}, column {} is no part of the {}x{} image",
                    stage, rect.height, rect.width, rect.y, rect.x, size[0], size[1]));
  }
  return rect;
}

}  // namespace damascene::detail
