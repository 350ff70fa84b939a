#pragma once
#include <damascene/localcues.hpp>

namespace damascene::detail {

struct CueSum {
  std::array<float, 12> weights;
  View<float, 3> sum;  ///< [8][y][x] of the region.
};

/// One or two weighted sums of what `local_cues` gives, without the cost of fitting each cue.
void weighted_cues(Context& context, const CueLabels& labels, const CueOptions& options,
                   const Rect& region, const std::vector<CueSum>& sums);

}  // namespace damascene::detail
