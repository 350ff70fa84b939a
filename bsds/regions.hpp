#pragma once
#include "bsds/inputs.hpp"

namespace damascene::bsds {

/// `RegionCounts` compares one segmentation with all annotators.
struct RegionCounts {
  /// `covered_area` sums each true region's area times its best intersection over union.
  double covered_area = 0;
  double reverse_covering = 0;
  double pri = 0;
  double vi = 0;
  double vi_splits = 0;
  double adapted_rand_error = 0;
  double panoptic_quality = 0;
};

struct ImageRegionCounts {
  std::vector<RegionCounts> by_threshold;
  double true_area = 0;  ///< The true area sums the pixels that each annotator labelled.
  double best_covered_area = 0;
};

/// Scores the cut at each threshold. `ucm2` is (2 height + 1) x (2 width + 1).
ImageRegionCounts compare_hierarchy(View<const double, 2> ucm2,
                                    const std::vector<double>& thresholds,
                                    const GroundTruth& truth);
ImageRegionCounts compare_segmentations(const std::vector<Labels>& segmentations,
                                        const GroundTruth& truth);

}  // namespace damascene::bsds
