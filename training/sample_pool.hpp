// Few images must serve for many steps, so the networks see ever new augmented samples of them. A
// sample's features cost more than a step, so it stays in a pool for a while and is cropped often.
#pragma once
#include "augmenter.hpp"
#include "detector/driver.hpp"
#include "network/operator.hpp"

namespace damascene::detail {

/// `Fitted` says which of a model's two networks is being fitted.
enum class Fitted { local, global };

struct TrainingBatch {
  Feed feed;
  Array<float, 3> targets;
};

class SamplePool {
 public:
  /// For the global network, the model's local one must be fitted already.
  SamplePool(Context& context, const std::vector<Example>& examples, const Model& model,
             Fitted fitted, const Recipe& recipe, Index steps);

  TrainingBatch next_batch();

 private:
  void add_sample();
  Crop draw_crop();

  Context& context_;
  Driver driver_;
  bool has_spb_;
  Index slots_;
  Augmenter augmenter_;
  Index side_;
  Index crop_side_;
  Array<std::uint8_t, 4> features_;
  Array<std::uint8_t, 3> targets_;
  Index samples_ = 0;
  Index batches_ = 0;
};

}  // namespace damascene::detail
