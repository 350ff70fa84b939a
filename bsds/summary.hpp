// The benchmark's scores are computed from each image's counts.
#pragma once
#include "boundaries.hpp"
#include "regions.hpp"

namespace damascene::bsds {

struct ImageCounts {
  std::string name;
  std::vector<BoundaryCounts> boundaries;
  std::optional<ImageRegionCounts> regions;
  Index annotators = 0;
};

/// Computes the scores, but leaves their `options` and `warnings` for the caller to fill in.
Scores summarise(const std::vector<ImageCounts>& images, const std::vector<double>& thresholds);

/// Adds an image's counts to the totals, threshold by threshold.
void add_counts(const std::vector<BoundaryCounts>& counts, std::vector<BoundaryCounts>& totals);
/// Returns the ODS of these totals.
double best_f(const std::vector<BoundaryCounts>& totals);
double recall_at_half_precision(const std::vector<CurvePoint>& curve);

}  // namespace damascene::bsds
