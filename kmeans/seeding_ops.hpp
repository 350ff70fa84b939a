// These functors do the per-point work of seeding the centres.
#pragma once
#include "core/launch_plan.hpp"
#include "kmeans/lloyd.hpp"

namespace damascene::detail {

struct ColumnMagnitude {
  static constexpr KernelName name{"kmeans", "column_magnitude"};
  View<const float, 2> matrix;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index column, Index /*y*/, Index row) const {
    return sort_key(fabsf(matrix(row, column)));
  }
};

/// `FoldRows` shortens a matrix and keeps its columns' magnitudes. Unlike `ColumnMagnitude`, it
/// reads along the rows.
struct FoldRows {
  static constexpr KernelName name{"kmeans", "fold_rows"};
  static constexpr Index rows_per_row = 32;
  View<const float, 2> matrix;
  View<float, 2> folded;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index row, Index column) const {
    std::uint32_t largest = 0;
    DAMASCENE_UNROLL
    for (Index i = 0; i < rows_per_row; ++i) {
      const float value = matrix(min(row * rows_per_row + i, matrix.shape(0) - 1), column);
      largest = max(largest, sort_key(fabsf(value)));
    }
    folded(row, column) = from_sort_key(largest);
  }
};

/// Each point bids for the next centre, and the highest bid wins. A bid is the squared distance to
/// the nearest centre. Divided by an exponential variate, it wins with the k-means++ probability.
struct SeedScore {
  static constexpr KernelName name{"kmeans", "bid_for_centre"};
  View<const float, 2> points;
  View<const float, 2> centres;
  /// On entry, the distances cover the centres before `first_centre`.
  View<float, 1> nearest_distance;
  Index first_centre;
  Index end_centre;
  bool randomised;
  std::uint64_t seed;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index /*plane*/, Index /*y*/, Index point) const {
    float nearest = first_centre > 0 ? nearest_distance(point) : INFINITY;
    for (Index centre = first_centre; centre < end_centre; ++centre) {
      float distance = 0;
      for (Index dimension = 0; dimension < points.shape(1); ++dimension) {
        const float difference = points(point, dimension) - centres(dimension, centre);
        distance += difference * difference;
      }
      nearest = min(nearest, distance);
    }
    nearest_distance(point) = nearest;
    float bid = end_centre > 0 ? nearest : 1.0F;
    if (randomised) bid /= -logf(random_unit(seed, end_centre << 32 | point));
    return std::uint64_t{sort_key(bid)} << 32 | static_cast<std::uint32_t>(~point);
  }
};

/// `PlaceCentre` moves a centre onto the winning point, unless every point already has one on it.
struct PlaceCentre {
  static constexpr KernelName name{"kmeans", "place_centre"};
  View<const float, 2> points;
  View<float, 2> centres;
  const std::uint64_t* winning_bid;
  Index cluster;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index dimension) const {
    if (from_sort_key(*winning_bid >> 32) == 0) return;
    centres(dimension, cluster) = points(static_cast<std::uint32_t>(~*winning_bid), dimension);
  }
};

/// `SeedEmptyCentres` moves each empty cluster's centre, in order, onto the next point from
/// `first_new_point` on.
struct SeedEmptyCentres {
  static constexpr KernelName name{"kmeans", "seed_empty_centres"};
  LloydViews lloyd;
  Index first_new_point;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index cluster, Index dimension) const {
    if (lloyd.sizes(cluster) > 0) return;
    Index point = first_new_point;
    for (Index earlier = 0; earlier < cluster; ++earlier)
      point += lloyd.sizes(earlier) == 0 ? 1 : 0;
    lloyd.centres(dimension, cluster) = lloyd.points(point, dimension);
  }
};

}  // namespace damascene::detail
