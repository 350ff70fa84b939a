#include <numeric>
#include <span>

#include "network/optimiser.hpp"
#include "tests/support/workspace.hpp"

namespace damascene::test {
namespace {

using namespace detail;

class Networks : public OnBackend {
 protected:
  Array<float, 3> logits_of(const Network& network, View<const float, 4> input) {
    const auto logits =
        zeros<float, 3>(context(), {input.shape(0), input.shape(1), input.shape(2)});
    add_logits(context(), network.architecture, upload_vector(context(), network.parameters).data(),
               put(input), logits);
    return get(logits);
  }

  static TrainingBatch batch_on(Context& context, View<const float, 4> input,
                                View<const float, 3> targets) {
    return {upload(context, input), zeros<float, 3>(context, targets.shape()),
            upload(context, targets)};
  }
};
INSTANTIATE_TEST_SUITE_P(, Networks, testing::Values(Backend::cpu, Backend::cuda), backend_name);

TEST_P(Networks, SeeNothingBeyondTheirReceptiveField) {
  const Network network = random_network({{16, 32, 16}}, 1);
  const Index radius = network.architecture.receptive_radius();
  const auto input = random_array<float, 4>({1, 5, 4 * radius, 16}, 2, -1, 1);
  const auto before = logits_of(network, input);
  Index furthest = 0;
  for (Index at = 2 * radius; at < 2 * radius + network.architecture.stride(); ++at) {
    const auto changed = random_array<float, 4>(input.shape(), 2, -1, 1);
    for (Index channel = 0; channel < 16; ++channel) changed(0, 2, at, channel) = 1000;
    const auto after = logits_of(network, changed);
    for (Index x = 0; x < input.shape(2); ++x) {
      if (after(0, 2, x) != before(0, 2, x)) furthest = std::max(furthest, std::abs(x - at));
    }
  }
  EXPECT_LE(furthest, radius);
  EXPECT_GE(furthest, radius - network.architecture.stride());
}

ON_EVERY_THREAD_COUNT(NetworkMemory);

TEST_P(NetworkMemory, IsExactlyWhatTheySay) {
  Context context = open();
  for (const Architecture& architecture :
       {Architecture{{16}}, Architecture{{16, 64, 64, 64}}, Architecture{{64, 64, 16}}}) {
    for (const Shape<2>& size : {Shape<2>{64, 64}, {3, 301}, {301, 3}}) {
      const auto parameters = upload_vector(context, random_network(architecture, 1).parameters);
      const auto logits = zeros<float, 3>(context, {1, size[0], size[1]});
      Executor& executor = executor_of(context);
      executor.reset_peak();
      add_logits(context, architecture, parameters.data(),
                 zeros<float, 4>(context, {1, size[0], size[1], 16}), logits);
      EXPECT_EQ(executor.peak_bytes() - executor.used_bytes(),
                forward_bytes(context, architecture, size));
    }
  }
}

TEST_P(Networks, GradientsAtOddSizesAreTheLossesSlopes) {
  const Network network = random_network({{16, 32, 16}}, 3);
  const auto input = random_array<float, 4>({2, 11, 13, 16}, 4, -2, 2);
  const auto targets = random_array<float, 3>({2, 11, 13}, 5, -0.1, 0.5);
  const std::vector<float> gradient =
      Optimiser(context(), network).gradient(batch_on(context(), input, targets));

  Context host(Backend::cpu);
  for (const Layer& layer : network.architecture.layers()) {
    const auto own = std::span(gradient).subspan(layer.first, layer.size());
    const double length = std::sqrt(std::inner_product(own.begin(), own.end(), own.begin(), 0.0));
    const auto loss_at = [&](double step) {
      Network moved = network;
      for (Index i = 0; i < layer.size(); ++i)
        moved.parameters[layer.first + i] += static_cast<float>(step * own[i] / length);
      Optimiser optimiser(host, moved);
      optimiser.gradient(batch_on(host, input, targets));
      return optimiser.take_loss();
    };
    constexpr double step = 1e-3;
    EXPECT_NEAR((loss_at(step) - loss_at(-step)) / (2 * step * length), 1, 0.03) << layer.first;
  }
}

TEST_P(Networks, LearnWhereAChannelStepsUpAndRepeatThemselves) {
  const auto input = random_array<float, 4>({2, 16, 16, 16}, 6, -1, 1);
  const Array<float, 3> targets({2, 16, 16});
  for (Index i = 0; i + 1 < targets.size(); ++i)
    targets.data()[i] = i % 16 == 15 ? -1 : input.data()[16 * i + 19] > input.data()[16 * i + 3];
  const auto trained = [&] {
    Optimiser optimiser(context(), random_network({{16, 16}}, 7));
    for (int step = 0; step < 80; ++step) {
      optimiser.step(batch_on(context(), input, targets), 3e-3F, 0);
      optimiser.ignore_inputs(4, 12);
    }
    return optimiser.network();
  };
  const Network network = trained();
  EXPECT_EQ(network.parameters, trained().parameters);
  for (Index i = 0; i < targets.size(); ++i) input.data()[16 * i + 9] = 100;
  const auto logits = logits_of(network, input);
  Index wrong = 0;
  for (Index i = 0; i < targets.size(); ++i)
    wrong += targets.data()[i] >= 0 && (logits.data()[i] > 0) != (targets.data()[i] > 0);
  EXPECT_LT(wrong, 10);
}

TEST(QuantisedLayers, AreCloseAndStayAsTheyAre) {
  const Network start = random_network({{16, 48}}, 8);
  Network network = start;
  for (const Layer& layer : network.architecture.layers()) {
    const QuantisedLayer rounded = quantised_layer(network, layer);
    set_layer(network, layer, rounded);
    EXPECT_LE(std::ranges::max(rounded.multiples), QuantisedLayer::largest_weight);
    EXPECT_GE(std::ranges::max(rounded.multiples), QuantisedLayer::largest_weight / 2 - 1);
    for (Index i = layer.first; i < layer.first + layer.size(); ++i)
      ASSERT_NEAR(network.parameters[i], start.parameters[i], std::ldexp(0.5, rounded.exponent));
    Network again = network;
    set_layer(again, layer, quantised_layer(network, layer));
    EXPECT_EQ(again.parameters, network.parameters);
  }
}

}  // namespace
}  // namespace damascene::test
