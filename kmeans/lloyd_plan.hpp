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
  /// Tensor cores take this many points, and this many dimensions, at a time.
  static constexpr int tile = 16;
  /// The screen's error bound holds for up to this many dimensions and clusters.
  static constexpr int max_screened = 256;

  int dimensions;
  int clusters;
  int slots;  ///< A slot holds a point. Their number is a multiple of `tile`.

  constexpr int padded_clusters() const { return round_up(clusters, centre_batch); }
  constexpr bool has_screen() const { return max(dimensions, clusters) <= max_screened; }
  constexpr int screened_clusters() const { return has_screen() ? padded_clusters() : 0; }
  /// At these pitches, in floats, neighbouring dimensions start in different banks.
  constexpr int point_pitch() const { return slots + 4; }
  constexpr int centre_pitch() const { return padded_clusters() + 2; }

  // What does not depend on the slots comes first, where a kernel may know its place.
  constexpr int scales_at() const { return 0; }
  /// The sums, and the block's changes to them, are [cluster][dimension].
  constexpr int sums_at() const { return scales_at() + dimensions * 8; }
  constexpr int sum_changes_at() const { return sums_at() + clusters * dimensions * 8; }
  /// The centres are [dimension][cluster].
  constexpr int centres_at() const { return sum_changes_at() + clusters * dimensions * 8; }
  constexpr int rounded_centres_at() const {
    return centres_at() + dimensions * centre_pitch() * 4;
  }
  constexpr int norms_at() const {
    return rounded_centres_at() + screened_clusters() * round_up(dimensions, tile) * 2;
  }
  /// The sizes are [half][cluster] for the double buffer's two halves, followed by their changes.
  constexpr int sizes_at() const { return norms_at() + screened_clusters() * 4; }
  constexpr int counters_at() const { return sizes_at() + 3 * clusters * 4; }
  /// The points are [dimension][slot].
  constexpr int points_at() const { return counters_at() + 3 * 4; }
  constexpr int labels_at() const { return points_at() + dimensions * point_pitch() * 4; }
  constexpr int moves_at() const { return labels_at() + slots * 4; }
  constexpr int doubtful_at() const { return moves_at() + slots * 4; }
  constexpr std::size_t bytes() const { return doubtful_at() + slots * 2; }
};

struct ResidentPlan {
  ResidentLayout layout;
  LaunchPlan launch;
};

/// Plans one launch of at most `max_blocks`, if the points and the centres fit their shared
/// memory.
std::optional<ResidentPlan> plan_resident_rounds(Index points, Index dimensions, Index clusters,
                                                 Index max_blocks, const DeviceLimits& limits);

/// `ResidentRounds` describes one `LloydRound`, or all rounds on a doubling sample.
struct ResidentRounds {
  Index points;                   ///< This is the last round's number.
  View<std::int32_t, 2> changes;  ///< The counters are [round][iteration].
  Index watched_clusters;
  bool seeds_empty_centres;
};

namespace cuda {
/// Returns false, and does nothing, if the GPU refuses the launch.
bool run_resident_rounds(Context& context, const ResidentPlan& plan, const LloydViews& views,
                         const ResidentRounds& rounds);
}  // namespace cuda

}  // namespace damascene::detail
