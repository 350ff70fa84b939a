#pragma once
#include <functional>

#include "network/convolution.hpp"
#include "network/graph.hpp"

namespace damascene::detail {

/// A `GraphTuner` fine-tunes a graph with Adam, in float32. The same batches give the same bytes on
/// one back end. The head stays as it is, so that its four pixels cannot drift apart.
class GraphTuner {
 public:
  /// A batch lies in the context's memory.
  struct Batch {
    ConstTensor images;            ///< They are [image][y][x][channel], in [0, 1].
    View<const float, 3> targets;  ///< A target is a probability, or negative where it is unknown.
  };

  GraphTuner(Context& context, SharedGraph start);

  /// Moves each weight by about `rate` times the root mean square of its layer's weights.
  void step(const Batch& batch, float rate);
  /// Returns the gradient of the mean loss for one layer, as [output][its weights, then its bias].
  /// Waits for the device. `step` does not need this call.
  Array<float, 2> gradient(const Batch& batch, int layer);

  /// Returns the mean loss since the last call, over batches of one shape. Waits for the device.
  double take_loss();
  /// Returns the graph with its current weights, rounded to float16. Waits for the device.
  SharedGraph graph() const;

 private:
  struct TunedLayer {
    Array<float, 2> weights;  ///< They are [tap and input, then the bias][output], with padding.
    Array<float, 3> moments;
    Array<float, 1> row_scales;  ///< Each row of weights moves at the rate times this.
  };
  /// It receives a layer's number and the runs whose sum is the gradient of its weights.
  using OnGradient = std::function<void(int, View<const float, 3>)>;

  Array<float, 4> patches_of(int layer, ConstTensor input, const Shape<4>& output);
  std::vector<Array<float, 4>> forward(ConstTensor images);
  void backpropagate(const Batch& batch, const OnGradient& on_gradient);
  void add_input_gradient(int layer, ConstTensor gradient, Tensor input_gradient);

  Context& context_;
  SharedGraph start_;
  std::vector<TunedLayer> layers_;
  Array<float, 3> losses_;
  Index steps_ = 0;
  Index batches_in_losses_ = 0;
};

}  // namespace damascene::detail
