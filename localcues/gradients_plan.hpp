#pragma once
#include <cstdint>

#include "chi_squared.hpp"
#include "core/launch_plan.hpp"

namespace damascene::detail {

/// `GradientLayout` describes both gradient kernels' dynamic shared memory, for host and device.
///
/// A warp takes a patch of pixels, which sees fewer bins than a row would. A patch's counters are
/// bytes, as [bin][wedge / 4][lane][wedge % 4], so no two lanes share a bank.
struct GradientLayout {
  static constexpr int patch_width = 8, patch_height = warp_size / patch_width;
  static constexpr int tile_width = 2 * patch_width, tile_height = 2 * patch_height, patches = 4;
  static constexpr int word_bytes = warp_size * sizeof(std::uint32_t), wedges_per_word = 4;
  static constexpr int bin_bytes = wedges / wedges_per_word * word_bytes;
  /// The tile holds the places of counters in 16 bits.
  static constexpr int max_bins = 112;
  /// Without smoothing, this many warps share each patch.
  static constexpr int plain_warps = orientations;

  bool smoothed;
  int halo;
  int warps;  ///< With smoothing, each has its own patch and counters.
  int bins;

  /// Rounds a number of bins up to one that the smoothing has code for. Each has its own ending,
  /// which the larger ones must jump over.
  static constexpr int window_for(int bins) {
    return bins <= 6 ? round_up(bins, 2) : min(round_up(bins - 2, 4) + 2, max_smoothed_bins);
  }

  /// At this pitch a patch's rows lie in different banks.
  constexpr int pitch() const { return round_up(tile_width + 2 * halo - 16, 32) + 16; }
  constexpr int tile_rows() const { return tile_height + 2 * halo; }

  constexpr int labels_at() const { return 0; }
  constexpr int counters_at(int warp = 0) const {
    return int{sizeof(std::uint16_t)} * pitch() * tile_rows() + warp * bins * bin_bytes;
  }
  /// Without smoothing, the warps exchange eight sums each here.
  constexpr int exchange_at() const { return counters_at(smoothed ? warps : 1); }
  constexpr std::size_t bytes() const {
    return exchange_at() + (smoothed ? 0 : plain_warps * orientations * word_bytes);
  }
};

struct GradientPlan {
  GradientLayout layout;
  LaunchPlan launch;
  /// A GPU that cannot hold all counters at once takes the bins in several launches.
  int bins_per_launch;
};

/// @throws DeviceLimit if even one patch does not fit the GPU.
GradientPlan plan_gradients(const Shape<2>& size, int bins, int halo, bool smoothed,
                            const DeviceLimits& limits);

}  // namespace damascene::detail
