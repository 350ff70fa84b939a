#pragma once
#include <damascene/detector.hpp>

#include "examples.hpp"
#include "training/recipe.hpp"

namespace damascene::detail {

/// Returns a model with the `reference` model's cues and random networks of the recipe's sizes.
Model untrained_model(const Recipe& recipe);

/// Fits the local network, and then the global one on the sPb of the local one's contours. Both are
/// quantised as in a model file, and neither is calibrated.
Model fit_networks(Context& context, const std::vector<Example>& examples, const Recipe& recipe,
                   Stop& stop);

/// Fine-tunes a model that has a `PixelNetwork`. The result has the default calibration.
Model fine_tune(Context& context, const std::vector<Example>& examples, const Model& start,
                const Recipe& recipe, Stop& stop);

/// Returns a model of format 3 that takes these bands. It gives the same maps, as the weights of
/// those beyond the colours are zero.
Model with_bands(Model model, const std::vector<int>& bands);

}  // namespace damascene::detail
