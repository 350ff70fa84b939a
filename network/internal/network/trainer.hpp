#pragma once
#include "network/pass.hpp"

namespace damascene::detail {

/// A `NetworkTrainer` fits a graph to the cross-entropy with AdamW, from random or from trained
/// weights. It keeps them in float32. The same batches give the same bytes on one back end.
class NetworkTrainer {
 public:
  /// Each of the graph's parameters moves at the learning rate times its entry in `rates`. The
  /// head's entries must be 0: it stays as it is, so that its pixels cannot drift apart.
  NetworkTrainer(Context& context, SharedGraph start, const std::vector<float>& rates);

  /// Queues one step, which also shrinks each parameter by its rate times `decay`. The `targets`
  /// [image][y][x] lie in the context's memory, and are probabilities or, where unknown, negative.
  void step(const Feed& feed, View<const float, 3> targets, float rate, float decay = 0);
  /// Returns the gradient of the mean loss for each parameter. Waits for the device.
  std::vector<float> gradient(const Feed& feed, View<const float, 3> targets);

  /// Returns the mean loss since the last call, over batches of one shape. Waits for the device.
  double take_loss();
  /// Returns the nodes with their current weights, rounded to float16. Waits for the device.
  std::vector<Node> nodes() const;

 private:
  /// Fills `sums_`, and returns the factor that turns them into the gradient.
  float backpropagate(const Feed& feed, View<const float, 3> targets);

  Context& context_;
  SharedGraph start_;
  std::vector<bool> is_frozen_;
  Array<float, 1> parameters_;
  Array<float, 1> rates_;
  Array<std::int64_t, 1> sums_;
  Array<float, 2> moments_;
  Array<float, 3> losses_;
  Index steps_ = 0;
  Index batches_in_losses_ = 0;
};

}  // namespace damascene::detail
