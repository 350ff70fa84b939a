#pragma once
#include <damascene/detector.hpp>

#include "damascene/training/examples.hpp"
#include "damascene/training/recipe.hpp"

namespace damascene::training {

struct Progress {
  const char* activity;
  Index done;
  Index total;
  std::optional<double> loss;  ///< Comes ten times for each network.
};
using OnProgress = std::function<void(const Progress&)>;

/// `reference`'s cues under random networks of the recipe's sizes.
Model untrained_model(const Recipe& recipe);

/// Fits the local network, and then the global one to what that gives. They are rounded as a file
/// holds them, and not calibrated.
Model fit_networks(Context& context, const std::vector<Example>& examples, const Recipe& recipe,
                   const OnProgress& on_progress);

}  // namespace damascene::training
