// The learned cue makes features from an image and its cues, and logits from the features. All
// views lie in the context's memory. `tile_side` sets the size of the tiles, and changes no result.
#pragma once
#include "contours/fields.hpp"
#include "learned/networks.hpp"
#include "localcues/image_cues.hpp"

namespace damascene::detail {

/// A logit belongs to the same corner as the ground truth of BSDS that it was trained on.
inline constexpr Anchor logit_anchor = Anchor::bottom_right;

using SharedNetworks = std::shared_ptr<const CueNetworks>;

/// Writes all planes of `features` [feature][y][x] but that of sPb.
void extract_features(Context& context, View<const float, 3> image, ImageCues& cues,
                      Index tile_side, View<std::uint8_t, 3> features);
/// Writes the plane of sPb.
void add_spb_feature(Context& context, View<const float, 3> spb, View<std::uint8_t, 3> features);

/// Runs the local network.
Array<float, 2> local_logits(Context& context, const SharedNetworks& networks,
                             View<const std::uint8_t, 3> features, Index tile_side);
/// Runs the global network, and makes `logits` the mean of both, whose errors partly cancel.
void add_global_logits(Context& context, const SharedNetworks& networks,
                       View<const std::uint8_t, 3> features, Index tile_side,
                       View<float, 2> logits);

Index extract_features_bytes(const Context& context, const Shape<2>& size,
                             const CueOptions& options, Index tile_side);
/// Returns the workspace of either network, without the logits.
Index logits_bytes(const Context& context, const CueNetworks& networks, const Shape<2>& size,
                   Index tile_side);
/// Returns the bytes of the networks' parameters, which stay in the context afterwards.
Index parameter_bytes(const CueNetworks& networks);

}  // namespace damascene::detail
