#pragma once
#include <damascene/bsds.hpp>

#include "bsds/inputs.hpp"

namespace damascene::bsds {

struct BoundaryCounts {
  Index paired_truth = 0;  ///< These two are summed over the annotators.
  Index truth = 0;
  Index paired_detections = 0;  ///< With any annotator.
  Index detections = 0;

  BoundaryCounts& operator+=(const BoundaryCounts& other);
};

/// k / (count + 1), rounded as the official code rounds them, which decides ties with 8-bit maps.
std::vector<double> even_thresholds(int count);

/// A sequence of binary maps, as the pixels that come and go from each to the next.
struct MapChange {
  std::vector<Index> added;
  std::vector<Index> removed;
};

/// The maps from the highest threshold down to the lowest.
std::vector<MapChange> threshold_maps(View<const double, 2> strengths,
                                      const std::vector<double>& thresholds, bool thin);
/// The label maps' boundaries, from the last to the first.
std::vector<MapChange> outline_maps(const std::vector<Labels>& segmentations, bool thin);

/// Returns the counts in the thresholds' order, which is the reverse of the maps'.
std::vector<BoundaryCounts> count_pairs(const std::vector<MapChange>& maps,
                                        const GroundTruth& truth, double radius, int threads);

}  // namespace damascene::bsds
