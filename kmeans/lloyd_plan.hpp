// The GPU runs a round either with one launch per iteration or as one persistent kernel.
#pragma once
#include <optional>

#include "kmeans/lloyd.hpp"

namespace damascene::detail {

inline constexpr int points_per_warp = 4;

/// `LloydStepPlan` takes one launch per iteration, and suits a problem of any size.
struct LloydStepPlan {
  static constexpr int threads = 256;
  static constexpr int blocks_per_multiprocessor = 3;

  static LaunchPlan make(Index points, const DeviceLimits& limits);
};

/// `ResidentLayout` places in shared memory all that a block needs for a whole round.
struct ResidentLayout {
  static constexpr int threads = 768;

  int dimensions;
  int clusters;
  int groups;  ///< Each group has `points_per_warp` points.

  /// Returns a pitch, in floats, at which neighbouring dimensions start in different banks.
  constexpr int centre_pitch() const { return round_up(clusters, centre_batch) + 2; }

  /// The points are [group][dimension][point].
  constexpr int points_at() const { return 0; }
  constexpr int labels_at() const { return groups * dimensions * points_per_warp * 4; }
  constexpr int scales_at() const { return labels_at() + groups * points_per_warp * 4; }
  /// The sums are [cluster][dimension].
  constexpr int sums_at() const { return scales_at() + dimensions * 8; }
  /// The centres are [dimension][cluster].
  constexpr int centres_at() const { return sums_at() + clusters * dimensions * 8; }
  /// The sizes are [half][cluster], for the two halves of the double buffer.
  constexpr int sizes_at() const { return centres_at() + dimensions * centre_pitch() * 4; }
  constexpr int changes_at() const { return sizes_at() + 2 * clusters * 4; }
  constexpr std::size_t bytes() const { return changes_at() + 4; }
};

struct ResidentPlan {
  ResidentLayout layout;
  LaunchPlan launch;
};

/// Plans one launch for the round, if the points and the centres fit the card's shared memory.
std::optional<ResidentPlan> plan_resident_round(Index points, Index dimensions, Index clusters,
                                                const DeviceLimits& limits);

namespace cuda {
void run_resident_round(Context& context, const ResidentPlan& plan, const LloydViews& views,
                        const LloydRound& round);
}

}  // namespace damascene::detail
