#pragma once
#include <damascene/bsds.hpp>

#include "bsds/inputs.hpp"

namespace damascene::bsds {

/// Returns k / (count + 1) for k from 1 to `count`. The rounding is the official code's, since it
/// decides ties with 8-bit maps.
std::vector<double> even_thresholds(int count);

/// A `MapChange` lists the pixels that differ between a binary map and the one before it, in
/// row-major order.
struct MapChange {
  std::vector<Index> added;
  std::vector<Index> removed;
};

/// Returns the binary maps from the highest threshold down to the lowest.
std::vector<MapChange> threshold_maps(View<const double, 2> strengths,
                                      const std::vector<double>& thresholds, bool thin);
/// Returns the label maps' boundaries, from the last map to the first.
std::vector<MapChange> outline_maps(std::span<const Labels> segmentations, bool thin);

/// Returns the counts in the thresholds' order, which is the reverse of the maps'.
std::vector<BoundaryCounts> count_pairs(const std::vector<MapChange>& maps,
                                        const GroundTruth& truth, double radius, int threads);

/// Draws the matching of the one map in `maps`, as `ScoreOptions::pictures` describes it.
Array<std::uint8_t, 3> draw_pairs(const std::vector<MapChange>& maps, const GroundTruth& truth,
                                  double radius);

}  // namespace damascene::bsds
