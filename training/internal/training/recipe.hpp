#pragma once
#include <damascene/training.hpp>

namespace damascene::detail {

struct NetworkConfig {
  std::vector<int> widths;  ///< They count each level's channels.
  /// The network must do without these features, so that an ablation can measure what they add.
  std::vector<int> withheld{};
};

/// A `Stop` counts the steps of one training, and ends it early on request.
struct Stop {
  std::function<bool()> is_requested;
  bool has_come = false;
  Index steps_taken = 0;

  bool is_due() { return has_come = has_come || (is_requested && is_requested()); }
};

/// These defaults and the training's constants were chosen on a held-out fifth of BSDS train.
struct Recipe {
  TrainingOptions options;
  /// Larger networks would learn BSDS by heart.
  NetworkConfig local{{16, 32, 32, 48, 48}};
  NetworkConfig global{{16, 32, 32, 48}};
  float affinity_scale = 1;

  Index steps() const {
    return options.steps.value_or(options.from ? default_fine_tuning_steps
                                               : default_training_steps);
  }
  bool keeps_colours() const { return options.keep_colours.value_or(options.from.has_value()); }
  void report(const TrainingProgress& progress) const {
    if (options.progress) options.progress(progress);
  }
};

}  // namespace damascene::detail
