#pragma once
#include <damascene/bsds.hpp>

#include "bsds/inputs.hpp"

namespace damascene::bsds {

struct BoundaryCounts {
  Index paired_truth = 0;  ///< `paired_truth` and `truth` are summed over the annotators.
  Index truth = 0;
  Index paired_detections = 0;  ///< A detection counts if it matches any annotator.
  Index detections = 0;

  BoundaryCounts& operator+=(const BoundaryCounts& other);
};

/// Returns k / (count + 1) for k from 1 to `count`. The rounding is the official code's, since it
/// decides ties with 8-bit maps.
std::vector<double> even_thresholds(int count);

/// A `MapChange` lists the pixels that differ between a binary map and the one before it.
struct MapChange {
  std::vector<Index> added;
  std::vector<Index> removed;
};

/// Returns the binary maps from the highest threshold down to the lowest.
std::vector<MapChange> threshold_maps(View<const double, 2> strengths,
                                      const std::vector<double>& thresholds, bool thin);
/// Returns the label maps' boundaries, from the last map to the first.
std::vector<MapChange> outline_maps(const std::vector<Labels>& segmentations, bool thin);

/// Returns the counts in the thresholds' order, which is the reverse of the maps'.
std::vector<BoundaryCounts> count_pairs(const std::vector<MapChange>& maps,
                                        const GroundTruth& truth, double radius, int threads);

}  // namespace damascene::bsds
