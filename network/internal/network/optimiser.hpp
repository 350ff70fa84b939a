#pragma once
#include "network/forward.hpp"

namespace damascene::detail {

/// A batch's arrays all lie in the context's memory.
struct TrainingBatch {
  Array<float, 4> input;
  Array<float, 3> logits;   ///< The network adds its output to these initial logits.
  Array<float, 3> targets;  ///< A target is a probability, or is negative where it is unknown.
};

/// An `Optimiser` fits a network with AdamW. The same batches give the same bytes on one back end.
class Optimiser {
 public:
  Optimiser(Context& context, const Network& start);

  /// Returns the gradient of the batch's mean loss, and waits for the device.
  /// `step` does not need this call.
  std::vector<float> gradient(TrainingBatch batch);
  /// Moves each parameter by about `rate`, and shrinks it by the fraction `rate` x `decay`.
  void step(TrainingBatch batch, float rate, float decay);
  /// Zeroes the weights of some input channels.
  void ignore_inputs(int first, int count);

  /// Returns the mean loss since the last call, over batches of one shape. Waits for the device.
  double take_loss();
  /// Returns the network with its current parameters. Waits for the device.
  Network network() const;

 private:
  /// Backpropagates into `sums_`, and returns the factor that turns them into the gradient.
  float sum_gradient(TrainingBatch batch);
  Array<float, 4> backpropagate(const Layer& layer, ConstTensor input, ConstTensor gradient);
  View<float, 3> weights_of(const Layer& layer) const;

  Context& context_;
  Architecture architecture_;
  Array<float, 1> parameters_;
  Array<std::int64_t, 1> sums_;
  Array<float, 2> moments_;
  Array<float, 3> losses_;
  Index steps_ = 0;
  Index batches_in_losses_ = 0;
};

}  // namespace damascene::detail
