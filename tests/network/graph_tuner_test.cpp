#include "network/graph_tuner.hpp"

#include "tests/network/graphs.hpp"

namespace damascene::test {
namespace {

using namespace detail;

double defined_loss(const std::vector<GraphLayer>& layers, View<const float, 4> images,
                    View<const float, 3> targets) {
  double sum = 0;
  for (Index image = 0; image < images.shape(0); ++image) {
    const std::vector<double> logits = values_of(defined_logits(*graph_of(layers), images[image]));
    const std::vector<double> wanted = values_of(targets[image]);
    for (std::size_t i = 0; i < logits.size(); ++i)
      sum += wanted[i] < 0 ? 0 : std::log1p(std::exp(logits[i])) - wanted[i] * logits[i];
  }
  return sum / static_cast<double>(targets.size());
}

ON_BOTH_BACKENDS(GraphTuners);

TEST_P(GraphTuners, GradientsAreTheSlopesOfTheDefinedLoss) {
  const auto images = random_array<float, 4>({2, 19, 15, 3}, 1);
  const auto targets = random_array<float, 3>({2, 19, 15}, 2, -0.2, 1);
  for (const int head_outputs : {4, 1}) {
    const std::vector<GraphLayer> layers = random_layers(head_outputs);
    GraphTuner tuner(context(), graph_of(layers));
    for (int number = 0; number + 1 < std::ssize(layers); ++number) {
      const Array<float, 2> gradient = tuner.gradient({put(images), put(targets)}, number);
      // The slope is measured along the steepest weight, and along the bias of the same output.
      const Index steepest =
          std::max_element(gradient.data(), gradient.data() + gradient.size()) - gradient.data();
      const Index output = steepest / gradient.shape(1), fan_in = layers[number].fan_in();
      for (const Index index : {std::min(steepest % gradient.shape(1), fan_in - 1), fan_in}) {
        const auto moved = [&](float step) {
          std::vector<GraphLayer> changed = layers;
          float at = changed[number].biases[output] += index == fan_in ? step : 0;
          if (index < fan_in) {
            Half& weight = changed[number].weights[output * fan_in + index];
            at = to_float(weight = to_half(to_float(weight) + step));
          }
          return std::pair(defined_loss(changed, images, targets), at);
        };
        const auto [above, to] = moved(5e-4F);
        const auto [below, from] = moved(-5e-4F);
        EXPECT_NEAR(gradient(output, index), (above - below) / (to - from),
                    0.02 * gradient.data()[steepest])
            << "layer " << number << ", weight " << index;
      }
    }
    EXPECT_NEAR(tuner.take_loss(), defined_loss(layers, images, targets), 1e-4);
  }
}

TEST_P(GraphTuners, LearnWhereRedIsHighAndRepeatThemselves) {
  const auto images = random_array<float, 4>({2, 24, 24, 3}, 3);
  const Array<float, 3> targets({2, 24, 24});
  for (Index i = 0; i < targets.size(); ++i)
    targets.data()[i] = images.data()[3 * i] > 0.5F ? 1 : 0;
  const std::vector<GraphLayer> start = random_layers(1);
  const auto tuned = [&] {
    GraphTuner tuner(context(), graph_of(start));
    for (int step = 0; step < 40; ++step) tuner.step({put(images), put(targets)}, 0.05F);
    return tuner.graph()->layers();
  };
  const std::vector<GraphLayer> first = tuned(), second = tuned();
  EXPECT_LT(defined_loss(first, images, targets), defined_loss(start, images, targets) / 4);
  for (std::size_t i = 0; i < start.size(); ++i) {
    EXPECT_EQ(first[i].weights, second[i].weights);
    EXPECT_EQ(first[i].weights == start[i].weights, i + 1 == start.size());
  }
}

}  // namespace
}  // namespace damascene::test
