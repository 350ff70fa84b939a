// The learned cue makes features from an image and its cues, and logits from the features. All
// views lie in the context's memory. `tile_side` sets the size of the tiles, and changes no result.
#pragma once
#include "contours/fields.hpp"
#include "learned/feature_ops.hpp"
#include "localcues/image_cues.hpp"
#include "network/pass.hpp"

namespace damascene::detail {

/// A logit belongs to the same corner as the ground truth of BSDS that it was trained on.
inline constexpr Anchor logit_anchor = Anchor::bottom_right;

/// Writes all planes of `features` [feature][y][x] but that of sPb.
void extract_features(Context& context, View<const float, 3> image, ImageCues& cues,
                      Index tile_side, View<std::uint8_t, 3> features);
/// Writes the plane of sPb.
void add_spb_feature(Context& context, View<const float, 3> spb, View<std::uint8_t, 3> features);

/// Runs the local network.
Array<float, 2> local_logits(Context& context, const CueNetworks& networks,
                             View<const std::uint8_t, 3> features, Index tile_side);
/// Runs the global network, and makes `logits` the mean of both, whose errors partly cancel.
void add_global_logits(Context& context, const CueNetworks& networks,
                       View<const std::uint8_t, 3> features, Index tile_side,
                       View<float, 2> logits);

Index extract_features_bytes(const Context& context, const Shape<2>& size,
                             const CueOptions& options, Index tile_side);

/// Returns the feed for a network that is to see these crops of `features` [image][feature][y][x].
Feed feed_of(Context& context, View<const std::uint8_t, 4> features, bool has_spb,
             const Crops& crops, const Shape<3>& shape);

/// Returns the memory of both networks, without the logits.
Workspace logits_workspace(Context& context, const CueNetworks& networks, const Shape<2>& size,
                           Index tile_side);

}  // namespace damascene::detail
