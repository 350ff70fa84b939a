// Greedy k-means++ (Arthur and Vassilvitskii, 2007) draws several candidates for each centre, with
// chances that follow the squared distances to the centres so far. It takes the candidate that
// leaves the least sum of those distances.
#pragma once
#include "kmeans/lloyd.hpp"

namespace damascene::detail {

/// A step has this many columns. The first holds the latest centre, and the others the candidates.
inline constexpr int seeding_columns = 16;
/// A candidate is drawn by drawing a piece of this many points, and then one of its points.
inline constexpr int seeding_piece = 256;

/// A `SeedingStep` chooses the centre of `cluster`, and draws the next step's candidates. Once
/// every point has a centre on it, those lie at infinity.
struct SeedingStep {
  View<const float, 2> points;
  View<float, 2> centres;
  /// The columns are [dimension][column].
  const float* columns;
  float* next_columns;
  /// Each point's squared distance to the nearest centre before this step's.
  float* nearest;
  /// [column][piece]: the sum of those distances if that column were a centre too.
  View<double, 2> potentials;
  Index cluster;
  std::uint64_t seed;

  DAMASCENE_PORTABLE float distance_with(Index point, int column) const {
    float distance = 0;
    for (Index dimension = 0; dimension < points.shape(1); ++dimension) {
      const float difference =
          points(point, dimension) - columns[dimension * seeding_columns + column];
      distance += difference * difference;
    }
    return min(distance, nearest[point]);
  }

  /// Among the bids for one column, each is the highest with a chance that follows its weight. A
  /// point's `number` is its index, and a piece's is the complement of its index.
  DAMASCENE_PORTABLE std::uint64_t bid(float weight, int column, std::int32_t number) const {
    const auto draw = static_cast<std::uint32_t>(number);
    const float unit = random_unit(seed + cluster * seeding_columns + column, draw);
    return std::uint64_t{sort_key(weight / -logf(unit))} << 32 | draw;
  }
  static DAMASCENE_PORTABLE std::int32_t bidder(std::uint64_t bid) {
    return static_cast<std::int32_t>(bid & 0xffffffffU);
  }

  DAMASCENE_PORTABLE void place_centre(Index dimension, int winner) const {
    centres(dimension, cluster) = next_columns[dimension * seeding_columns] =
        columns[dimension * seeding_columns + winner];
  }
  DAMASCENE_PORTABLE void place_candidate(Index dimension, int column, std::uint64_t bid) const {
    next_columns[dimension * seeding_columns + column] =
        from_sort_key(bid >> 32) > 0 ? points(bidder(bid), dimension) : INFINITY;
  }
};

/// Centres beyond the number of distinct points stay at infinity.
void seed_centres(Context& context, const LloydViews& views, std::uint64_t seed);

namespace cpu {
void run_seeding_step(Context& context, const SeedingStep& step);
}
namespace cuda {
void run_seeding_step(Context& context, const SeedingStep& step);
}

}  // namespace damascene::detail
