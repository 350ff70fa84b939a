// These functors find new places for the centres of empty clusters.
#pragma once
#include "core/launch_plan.hpp"
#include "kmeans/lloyd.hpp"

namespace damascene::detail {

/// A point's key sorts by its squared distance to the nearest of the first `clusters` centres.
struct DistanceToCentres {
  static constexpr KernelName name{"kmeans", "distance_to_centres"};
  View<const float, 2> points;
  View<const float, 2> centres;
  Index clusters;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index /*plane*/, Index /*y*/, Index point) const {
    float nearest = INFINITY;
    for (Index centre = 0; centre < clusters; ++centre) {
      float distance = 0;
      for (Index dimension = 0; dimension < points.shape(1); ++dimension) {
        const float difference = points(point, dimension) - centres(dimension, centre);
        distance += difference * difference;
      }
      nearest = min(nearest, distance);
    }
    return std::uint64_t{sort_key(nearest)} << 32 | static_cast<std::uint32_t>(~point);
  }
};

/// `PlaceCentre` moves a centre onto the farthest point, unless every point already has one on it.
struct PlaceCentre {
  static constexpr KernelName name{"kmeans", "place_centre"};
  View<const float, 2> points;
  View<float, 2> centres;
  const std::uint64_t* farthest;
  Index cluster;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index dimension) const {
    if (from_sort_key(*farthest >> 32) == 0) return;
    centres(dimension, cluster) = points(static_cast<std::uint32_t>(~*farthest), dimension);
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
