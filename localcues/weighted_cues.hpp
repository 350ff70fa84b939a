#pragma once
#include <damascene/localcues.hpp>

namespace damascene::detail {

struct CueSum {
  std::array<float, 12> weights;
  View<float, 3> sum;  ///< [8][y][x] of the region.
};

/// Each channel's [radius][8][y][x] for one rectangle, or empty.
using ChannelGradients = std::array<Array<float, 4>, 4>;

/// `find_cue_labels`, which on a card also leaves the colour gradients of `rect` in `gradients`:
/// k-means alone leaves most of it idle.
CueLabels find_labels_and_gradients(Context& context, View<const float, 3> image, int textons,
                                    const CueOptions& options, const Rect& rect,
                                    ChannelGradients& gradients);

/// Computes those that are empty, but for a gray image's a and b.
void complete_gradients(Context& context, const CueLabels& labels, const CueOptions& options,
                        const Rect& rect, ChannelGradients& gradients);

/// Where fitting the cues of `region` needs gradients, in an image of `size`.
Rect with_widest_halo(const Rect& region, const CueOptions& options, const Shape<2>& size);

/// One or two weighted sums of what `local_cues` gives, without the cost of fitting each cue.
/// `gradients` are those of `with_widest_halo` that are already known.
void weighted_cues(Context& context, const CueLabels& labels, const CueOptions& options,
                   const Rect& region, const std::vector<CueSum>& sums,
                   ChannelGradients gradients = {});

}  // namespace damascene::detail
