#pragma once
#include "network/forward.hpp"

namespace damascene::detail {

/// All in the context's memory.
struct TrainingBatch {
  Array<float, 4> input;
  Array<float, 3> logits;   ///< What the network adds its answer to.
  Array<float, 3> targets;  ///< Probabilities, or negative where nothing is known.
};

/// Fits a network by gradient descent. The same batches give the same bytes on one back end.
class Optimiser {
 public:
  Optimiser(Context& context, const Network& start);

  /// The gradient of the batch's mean loss. Waits. `step` does not need it.
  std::vector<float> gradient(TrainingBatch batch);
  /// One step of about `rate` for each parameter, which also loses the share `rate` x `decay`.
  void step(TrainingBatch batch, float rate, float decay);
  /// Zeroes the weights of some input channels.
  void ignore_inputs(int first, int count);

  /// The mean since the last call, for batches of one shape. Waits.
  double take_loss();
  /// Waits.
  Network network() const;

 private:
  /// Returns what turns `sums_` into the gradient.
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
