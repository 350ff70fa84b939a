// Few images must serve for many steps, so the networks see ever new augmented samples of them. A
// sample's features cost more than a step, so it stays in a pool for a while and is cropped often.
#pragma once
#include "detector/driver.hpp"
#include "examples.hpp"
#include "network/optimiser.hpp"
#include "sample_ops.hpp"

namespace damascene::detail {

/// `Fitted` says which of a model's two networks is being fitted.
enum class Fitted { local, global };

class SamplePool {
 public:
  /// For the global network, the model's local one must be fitted already.
  SamplePool(Context& context, const std::vector<Example>& examples, const Model& model,
             Fitted fitted, const TrainingOptions& options, Index steps);

  TrainingBatch next_batch();

 private:
  /// Returns a uniform random number in (0, 1), which is the same with every standard library.
  float draw() { return random_unit(seed_, draws_++); }
  float draw_around_zero(float bound) { return bound * (2 * draw() - 1); }
  Index draw_below(Index count);

  const Example& next_example();
  ColourChange draw_colours();
  void augment(View<float, 3> image, View<std::uint8_t, 2> target);
  void add_sample();
  Crop draw_crop();

  Context& context_;
  const std::vector<Example>& examples_;
  Driver driver_;
  bool has_spb_;
  std::uint64_t seed_;
  bool keeps_colours_;
  Index side_;
  Index crop_side_;
  Array<std::uint8_t, 4> features_;
  Array<std::uint8_t, 3> targets_;
  Index draws_ = 0;
  Index samples_ = 0;
  Index batches_ = 0;
};

}  // namespace damascene::detail
