#pragma once
#include <cstdint>
#include <vector>

#include <damascene/context.hpp>
#include <damascene/view.hpp>

namespace damascene {

struct KMeansOptions {
  int max_iterations = 100;
  std::uint64_t seed = 0;
  /// If this is set, there is one run, which starts from the values in `centres`.
  bool start_from_centres = false;
  /// Otherwise this many runs start from seeds of greedy k-means++, and the least inertia wins.
  int starts = 4;
};

/// A `KMeansResult` describes the run that won.
struct KMeansResult {
  /// `changes` counts the labels that each iteration changed. The first changes them all.
  std::vector<Index> changes;
  /// `sizes` counts the points in each cluster.
  std::vector<Index> sizes;
  /// The run has converged if its last iteration changed no label.
  bool converged = false;
  /// The inertia is the sum of the points' squared distances to their centres.
  double inertia = 0;
};

/// Clusters `points` [point][dimension] by Lloyd's algorithm into as many clusters as `centres`
/// [cluster][dimension] has rows. Each centre ends as the mean of the points with its label.
///
/// A cluster that loses all its points moves to the point farthest from every centre. With fewer
/// distinct points than clusters, the spare clusters end with size 0 and a finite centre.
/// Ties go to the lowest label. Waits for the device.
/// @throws InvalidArgument if shapes disagree, or a value is not finite or exceeds
/// 1e15 in magnitude.
KMeansResult kmeans(Context& context, View<const float, 2> points, View<float, 2> centres,
                    View<std::int32_t, 1> labels, const KMeansOptions& options = {});

/// Labels each of `points` with the nearest of `centres`, by the rules and limits of `kmeans`.
void assign_clusters(Context& context, View<const float, 2> points, View<const float, 2> centres,
                     View<std::int32_t, 1> labels);

}  // namespace damascene
