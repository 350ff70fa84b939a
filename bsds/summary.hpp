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

}  // namespace damascene::bsds
