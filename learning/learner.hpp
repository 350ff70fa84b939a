#pragma once
#include "learning/forward.hpp"

namespace damascene::detail {

/// All in the context's memory.
struct Lesson {
  Array<float, 4> input;
  Array<float, 3> logits;   ///< What the network adds its answer to.
  Array<float, 3> targets;  ///< Probabilities, or negative where nothing is known.
};

/// Fits a network by gradient descent. The same lessons give the same bytes on one back end.
class Learner {
 public:
  Learner(Context& context, const Network& start);

  /// The gradient of the lesson's mean loss. Waits. `learn` does not need it.
  std::vector<float> gradient(Lesson lesson);
  /// One step of about `rate` for each parameter, which also loses the share `rate` x `decay`.
  void learn(Lesson lesson, float rate, float decay);
  /// Zeroes the weights of some input channels.
  void ignore_inputs(int first, int count);

  /// The mean since the last call, for lessons of one shape. Waits.
  double take_loss();
  /// Waits.
  Network network() const;

 private:
  /// Returns what turns `sums_` into the gradient.
  float sum_gradient(Lesson lesson);
  Array<float, 4> through_layer(const Layer& layer, ConstTensor input, ConstTensor gradient);
  View<float, 3> weights_of(const Layer& layer) const;

  Context& context_;
  Architecture architecture_;
  Array<float, 1> parameters_;
  Array<std::int64_t, 1> sums_;
  Array<float, 2> moments_;
  Array<float, 3> losses_;
  Index steps_ = 0;
  Index lessons_in_losses_ = 0;
};

}  // namespace damascene::detail
