#pragma once
#include <cstdint>
#include <vector>

#include <damascene/context.hpp>
#include <damascene/view.hpp>

namespace damascene {

struct KMeansOptions {
  int max_iterations = 100;
  std::uint64_t seed = 0;
  /// Start from what `centres` holds, not from a k-means++ choice of points.
  bool start_from_centres = false;
};

struct KMeansResult {
  /// How many labels each iteration changed. The first changes them all.
  std::vector<Index> changes;
  /// The number of points in each cluster.
  std::vector<Index> sizes;
  /// Whether the last iteration changed no label.
  bool converged = false;
};

/// Clusters `points` [point][dimension] by Lloyd's algorithm into as many clusters as `centres`
/// [cluster][dimension] has rows. Each centre ends as the mean of the points with its label.
///
/// A cluster that loses all its points moves to the point farthest from every centre. With fewer
/// distinct points than clusters, the spare clusters end with size 0 and a finite centre.
/// Ties go to the lowest label. Waits for the device.
/// @throws InvalidArgument if shapes disagree, or a value is not finite or exceeds 1e15 in size.
KMeansResult kmeans(Context& context, View<const float, 2> points, View<float, 2> centres,
                    View<std::int32_t, 1> labels, const KMeansOptions& options = {});

}  // namespace damascene
