// From each image's counts to the benchmark's figures.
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

/// Leaves the options and warnings to the caller.
Scores summarise(const std::vector<ImageCounts>& images, const std::vector<double>& thresholds);

}  // namespace damascene::bsds
