#pragma once
#include <damascene/detector.hpp>

#include "training/recipe.hpp"
#include "training/training_images.hpp"

namespace damascene::detail {

/// An `Example` is an image and its target in host memory, as [red, green, blue, target][y][x].
using Example = Array<std::uint8_t, 3>;

/// `Training` does the work of `Trainer`, but takes a whole recipe, which the ablations vary.
class Training {
 public:
  Training(std::shared_ptr<const TrainingImages> set, Recipe recipe, const ContextOptions& context);

  Index held_out_count() const { return std::ssize(held_out_); }
  const std::vector<std::string>& warnings() const { return warnings_; }

  Model train() const;
  HeldOutScores score(const Model& model) const;

 private:
  void calibrate(Model& model) const;
  std::string record(const Context& context) const;

  std::shared_ptr<const TrainingImages> set_;
  Recipe recipe_;
  ContextOptions context_;
  std::vector<std::string> warnings_;
  std::vector<Example> examples_;
  std::vector<const TrainingImage*> held_out_;
  std::vector<const TrainingImage*> calibrating_;
};

}  // namespace damascene::detail
