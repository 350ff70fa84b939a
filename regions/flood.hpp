// Flooding gives each pixel the basin of its neighbours that were flooded before it, or none where
// several meet. Pixels take their turns by the water's level, then by their steps from where that
// level was reached, and then in row order.
#pragma once
#include <damascene/array.hpp>

#include "core/portable.hpp"

namespace damascene::detail {

using Pixel = std::int32_t;

constexpr std::array<Pixel, 8> neighbours_of(Pixel pixel, Pixel pitch) {
  return {pixel - pitch - 1, pixel - pitch,     pixel - pitch + 1, pixel - 1,
          pixel + 1,         pixel + pitch - 1, pixel + pitch,     pixel + pitch + 1};
}

/// A `Verdict` gathers the basins of a pixel's neighbours, where 0 is none.
struct Verdict {
  std::uint32_t highest = 0;
  std::uint32_t before_least = ~0U;

  constexpr void add(std::uint32_t basin) {
    highest = max(highest, basin);
    before_least = min(before_least, basin - 1);
  }
  constexpr bool is_reached() const { return highest != 0; }
  /// The basin is 0 where several basins meet.
  constexpr std::uint32_t basin() const { return highest == before_least + 1 ? highest : 0; }
};

void require_finite(std::int32_t not_finite);

// `flood` returns a basin other than 0 for each pixel off the lines. The relief has a border of
// NaN, which is neither lower nor equal. It throws if `not_finite` is set, which a GPU reads with
// its own flags.
namespace cpu {
Array<std::uint32_t, 2> flood(Context& context, View<const float, 2> relief,
                              View<std::int32_t, 1> not_finite);
Index flood_bytes(const Context& context, const Shape<2>& with_border);
}  // namespace cpu
namespace cuda {
Array<std::uint32_t, 2> flood(Context& context, View<const float, 2> relief,
                              View<std::int32_t, 1> not_finite);
Index flood_bytes(const Context& context, const Shape<2>& with_border);
}  // namespace cuda

}  // namespace damascene::detail
