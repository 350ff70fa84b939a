#include "network/trainer.hpp"

#include "tests/network/graphs.hpp"

namespace damascene::test {
namespace {

using namespace detail;

ON_BOTH_BACKENDS(NetworkTrainers);

TEST_P(NetworkTrainers, LearnWhereRedIsHighAndRepeatThemselves) {
  const auto images = random_array<float, 4>({2, 24, 24, 3}, 3);
  const Array<float, 3> targets({2, 24, 24});
  for (Index i = 0; i < targets.size(); ++i)
    targets.data()[i] = images.data()[3 * i] > 0.5F ? 1 : 0;
  const SharedGraph start = random_layers(1).graph();
  std::vector<float> rates(start->parameter_count());
  std::fill_n(rates.begin(), start->first_parameter(start->size() - 1), 1);
  const auto trained = [&] {
    NetworkTrainer trainer(context(), start, rates);
    const TestBatch batch(context(), images);
    for (int step = 0; step < 40; ++step) trainer.step(batch.feed, put(targets), 0.004F);
    return trainer.nodes();
  };
  const std::vector<Node> nodes = trained();
  EXPECT_EQ(parameters_of(nodes), parameters_of(trained()));
  EXPECT_LT(defined_loss(defined_logits(Graph(nodes), images), targets),
            defined_loss(defined_logits(*start, images), targets) / 4);
  for (int node = 1; node < start->size(); ++node)
    EXPECT_EQ(nodes[node].weights == start->nodes()[node].weights, node + 1 == start->size());
}

TEST_P(NetworkTrainers, ShrinkEachWeightAtItsOwnRateWhereNothingIsKnown) {
  const SharedGraph start = random_layers().graph();
  std::vector<float> rates(start->parameter_count());
  for (std::size_t i = 0; i < rates.size(); ++i) rates[i] = static_cast<float>(i % 2);
  NetworkTrainer trainer(context(), start, rates);
  const auto images = random_array<float, 4>({1, 5, 7, 3}, 1);
  trainer.step(TestBatch(context(), images).feed, put(random_array<float, 3>({1, 5, 7}, 2, -2, -1)),
               0.25F, 2);
  EXPECT_EQ(trainer.take_loss(), 0);
  std::vector<double> expected = parameters_of(start->nodes());
  for (std::size_t i = 1; i < expected.size(); i += 2) expected[i] /= 2;
  EXPECT_LE(max_difference(parameters_of(trainer.nodes()), expected), 1e-7);
}

TEST(NetworkTrainersOnTheCpu, GiveTheSameBytesWithAnyNumberOfThreads) {
  const SharedGraph graph = random_layers().graph();
  const auto images = random_array<float, 4>({3, 120, 130, 3}, 1);
  const auto targets = random_array<float, 3>({3, 120, 130}, 2);
  const auto gradient_with = [&](int threads) {
    Context own({.backend = Backend::cpu, .threads = threads});
    return NetworkTrainer(own, graph, std::vector<float>(graph->parameter_count(), 1))
        .gradient({targets.shape(), images}, targets);
  };
  EXPECT_EQ(gradient_with(1), gradient_with(16));
}

}  // namespace
}  // namespace damascene::test
