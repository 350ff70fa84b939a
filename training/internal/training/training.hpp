#pragma once
#include <damascene/detector.hpp>

#include "learned/networks.hpp"
#include "training/recipe.hpp"
#include "training/training_images.hpp"

namespace damascene::detail {

/// An `Example` is an image and its target in host memory, as planes [y][x]: red, green, blue, the
/// target, and any further bands.
using Example = Array<std::uint8_t, 3>;

/// `Training` does the work of `Trainer`, but takes a whole recipe, which the ablations vary.
class Training {
 public:
  Training(std::shared_ptr<const TrainingImages> set, Recipe recipe, const ContextOptions& context);

  Index held_out_count() const { return std::ssize(held_out_); }
  const std::vector<std::string>& warnings() const { return warnings_; }

  Model train(const std::function<bool()>& should_stop = {}) const;
  HeldOutScores score(const Model& model) const;

 private:
  using Images = std::vector<const TrainingImage*>;

  /// Returns the calibrations that the model's `local`, `thin` and UCM each still need.
  std::array<Calibration, 3> calibrations_of(const Model& model, Stop& stop) const;
  Model calibrated(Model model, CueNetworks networks, Stop& stop) const;
  Model calibrated(Model model, PixelNetwork network, Stop& stop) const;
  HeldOutScores score(const Model& model, const Images& images, bool scores_local,
                      Stop& stop) const;
  std::string record(const Context& context, const Stop& stop) const;

  std::shared_ptr<const TrainingImages> set_;
  Recipe recipe_;
  ContextOptions context_;
  std::vector<std::string> warnings_;
  std::vector<Example> examples_;
  std::vector<int> bands_;
  InputRules rules_;
  Images held_out_;
  Images calibrating_;
};

}  // namespace damascene::detail
