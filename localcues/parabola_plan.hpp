#pragma once
#include "core/launch_plan.hpp"
#include "localcues/limits.hpp"

namespace damascene::detail {

/// `ParabolaLayout` places one square tile of a plane, with its halo, in dynamic shared memory.
struct ParabolaLayout {
  static constexpr int side = warp_size;
  static constexpr int warps = 4, rows_per_thread = side / warps;
  /// With a constant pitch, a thread's rows need no arithmetic for their addresses.
  static constexpr int pitch = side + 2 * max_radius;

  int radius;
  int floats_per_pixel = 1;

  constexpr int tile_at() const { return 0; }
  constexpr std::size_t bytes() const {
    return sizeof(float) * floats_per_pixel * pitch * (side + 2 * radius);
  }
};

/// @throws DeviceLimit if the tile does not fit the GPU.
LaunchPlan plan_summed_fit(const Shape<2>& region, const ParabolaLayout& layout,
                           const DeviceLimits& limits);

/// `plane` is the size of the texture's layers, and `region` that of the output.
/// @throws DeviceLimit if the tile or the texture does not fit the GPU.
LaunchPlan plan_parabola(const Shape<2>& plane, const Shape<2>& region, int radius,
                         const DeviceLimits& limits);

}  // namespace damascene::detail
