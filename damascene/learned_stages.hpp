// A learned model's stages, which detection and training share. All views lie in the context's
// memory. A logit belongs to its pixel's bottom right corner, as BSDS's ground truth does.
#pragma once
#include <damascene/model.hpp>

#include "damascene/networks.hpp"
#include "localcues/weighted_cues.hpp"

namespace damascene::detail {

/// Writes all of `features` [feature][y][x] but sPb. `first_gradients` are those of the first tile
/// that are already known.
void describe_image(Context& context, View<const float, 3> image, const CueLabels& labels,
                    const CueOptions& options, const std::vector<Rect>& tiles,
                    ChannelGradients first_gradients, View<std::uint8_t, 3> features);
void describe_spb(Context& context, View<const float, 3> spb, View<std::uint8_t, 3> features);

// The tiles do not change the logits.
Array<float, 2> local_logits(Context& context, const Model& model,
                             View<const std::uint8_t, 3> features, const std::vector<Rect>& tiles);
/// Makes `logits` the mean of both networks', whose errors partly cancel.
void add_global_logits(Context& context, const Model& model, View<const std::uint8_t, 3> features,
                       const std::vector<Rect>& tiles, View<float, 2> logits);

Array<float, 2> probabilities(Context& context, View<const float, 2> logits,
                              const Calibration& calibration);
/// `scale` times the probability on the ridges' crests, at most 1, and 0 elsewhere.
Array<float, 2> crests(Context& context, View<const float, 2> logits,
                       const Calibration& calibration, float scale = 1);
Array<float, 3> oriented_probabilities(Context& context, View<const float, 2> logits,
                                       const Calibration& calibration);

}  // namespace damascene::detail
