#pragma once
#include <cstdint>

#include "chi_squared.hpp"
#include "core/launch_plan.hpp"

namespace damascene::detail {

/// `GradientLayout` describes both gradient kernels' dynamic shared memory, for host and device.
/// A tile is a warp wide. Its counters are [wedge][word][pixel], so no two lanes share a bank.
struct GradientLayout {
  static constexpr int word_bytes = warp_size * sizeof(std::uint32_t);
  /// Without smoothing, this many warps share each pixel's wedges and bins.
  static constexpr int plain_warps = orientations;
  static constexpr int max_smoothed_rows = 8;

  bool smoothed;
  int halo;
  /// With smoothing, each row has its own warp and counters. Without it, the rows take turns.
  int rows;
  int words;  ///< Each pixel has this many words of counters per wedge.

  constexpr int pitch() const { return warp_size + 2 * halo; }
  constexpr int tile_rows() const { return rows + 2 * halo; }
  constexpr int row_counter_bytes() const { return wedges * words * word_bytes; }

  constexpr int counters_at() const { return 0; }
  /// The warps exchange a bit mask of occupied bins here or, without smoothing, eight sums each.
  constexpr int exchange_at() const { return (smoothed ? rows : 1) * row_counter_bytes(); }
  constexpr int labels_at() const {
    return exchange_at() + (smoothed ? 4 : plain_warps * orientations * word_bytes);
  }
  constexpr std::size_t bytes() const {
    return labels_at() + sizeof(std::uint16_t) * pitch() * tile_rows();
  }
};

struct GradientPlan {
  GradientLayout layout;
  LaunchPlan launch;
  /// A GPU that cannot hold all counters at once takes the bins in several launches.
  int bins_per_launch;
};

/// @throws DeviceLimit if even the smallest tile does not fit the GPU.
GradientPlan plan_gradients(const Shape<2>& size, int bins, int halo, bool smoothed,
                            const DeviceLimits& limits);

}  // namespace damascene::detail
