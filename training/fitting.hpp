#pragma once
#include <damascene/detector.hpp>

#include "examples.hpp"
#include "training/recipe.hpp"

namespace damascene::detail {

/// `reference`'s cues under random networks of the recipe's sizes.
Model untrained_model(const Recipe& recipe);

/// Fits the local network, and then the global one to what that gives. They are rounded as a file
/// holds them, and not calibrated.
Model fit_networks(Context& context, const std::vector<Example>& examples, const Recipe& recipe);

}  // namespace damascene::detail
