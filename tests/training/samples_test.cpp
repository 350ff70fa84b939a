#include "training/sample_pool.hpp"

#include "tests/network/graphs.hpp"
#include "training/fitting.hpp"

namespace damascene::test {
namespace {

ON_BOTH_BACKENDS(Samples);

/// Returns a bright box, with its outline where BSDS would have it.
std::vector<detail::Example> box_example(bool is_masked = false) {
  const Shape<2> size{37, 43};
  detail::TrainingPhoto photo{Array<float, 3>({size[0], size[1], 1})};
  bsds::GroundTruth truth;
  truth.push_back({Array<std::uint8_t, 2>(size)});
  if (is_masked) {
    truth[0].unknown = Array<std::uint8_t, 2>(size);
    std::ranges::fill(bsds::elements_of(truth[0].unknown), 1);
  }
  for (Index y = 9; y < 28; ++y) {
    for (Index x = 11; x < 32; ++x) {
      photo.pixels(y, x, 0) = y > 9 && x > 11 ? 1 : 0;
      truth[0].boundaries(y, x) = y == 9 || y == 27 || x == 11 || x == 31;
    }
  }
  std::vector<detail::Example> examples;
  examples.push_back(detail::make_example(photo, truth));
  return examples;
}

TEST_P(Samples, OfOddSizesKeepTheTargetsOnTheImagesEdges) {
  const auto examples = box_example();
  const Model model = detail::untrained_model({});
  detail::SamplePool pool(context(), examples, model, detail::Fitted::local, {}, 1);
  for (int round = 0; round < 7; ++round) {
    const detail::TrainingBatch batch = pool.next_batch();
    const auto [count, height, width] = batch.feed.shape;
    const auto written = output(Shape<4>{count, height, width, detail::input_channels});
    detail::Tensor tensor =
        detail::Tensor::native(context(), batch.feed.shape, detail::input_channels);
    tensor.type = detail::DataType::float32;
    tensor.data = written.data();
    batch.feed.write(tensor);
    const auto input = get(written);
    const auto targets = get(batch.targets);
    for (Index crop = 0; crop < targets.shape(0); ++crop) {
      const auto overlap = [&](Index dy, Index dx) {
        double sum = 0;
        for (Index y = 1; y + 1 < targets.shape(1); ++y) {
          for (Index x = 1; x + 1 < targets.shape(2); ++x) {
            // The target is weighted by the brightness gradient at the pixel's bottom right corner.
            sum += targets(crop, y + dy, x + dx) *
                   std::hypot(input(crop, y, x, 0) - input(crop, y + 1, x + 1, 0),
                              input(crop, y + 1, x, 0) - input(crop, y, x + 1, 0));
          }
        }
        return sum;
      };
      for (const auto& [dy, dx] : {std::pair(0, 1), {0, -1}, {1, 0}, {-1, 0}})
        EXPECT_GT(overlap(0, 0), overlap(dy, dx)) << round << ' ' << crop;
    }
  }
}

TEST_P(Samples, TeachNothingAboutMaskedPixels) {
  const auto examples = box_example(true);
  const Model model = detail::untrained_model({});
  detail::SamplePool pool(context(), examples, model, detail::Fitted::local, {}, 1);
  EXPECT_THAT(values_of(get(pool.next_batch().targets)), testing::Each(-1));
}

TEST_P(Samples, OfAShortTrainingComeFromAllOverASortedSet) {
  std::vector<detail::Example> examples(200);
  for (int i = 0; i < 200; ++i) examples[i] = std::move(box_example(i < 100).front());
  CueNetworks networks = *detail::untrained_model({}).as<CueNetworks>();
  networks.settings.textons = 32;
  const Model model{std::make_shared<CueNetworks>(networks)};
  for (const std::uint64_t seed : {1, 2, 3, 4}) {
    detail::SamplePool pool(context(), examples, model, detail::Fitted::local, {{.seed = seed}}, 1);
    double known_crops = 0;
    for (int round = 0; round < 5; ++round) {
      const auto targets = get(pool.next_batch().targets);
      for (Index crop = 0; crop < 8; ++crop)
        known_crops += std::ranges::max(values_of(targets[crop])) > 0;
    }
    EXPECT_NEAR(known_crops / 40, 0.5, 0.35) << seed;
  }
}

TEST_P(Samples, TheSeedAloneDecidesTheNetworks) {
  const auto examples = box_example();
  const auto fitted = [&](std::uint64_t seed, int threads) {
    Context own({.backend = GetParam(), .threads = threads});
    const detail::Recipe recipe{
        .options{.steps = 6, .seed = seed}, .local{{16, 16}}, .global{{16}}};
    detail::Stop never;
    const Model model = detail::fit_networks(own, examples, recipe, never);
    return parameters_of(model.as<CueNetworks>()->global->nodes());
  };
  const std::vector<double> first = fitted(1, 1);
  EXPECT_EQ(fitted(1, 3), first);
  EXPECT_NE(fitted(2, 3), first);
}

}  // namespace
}  // namespace damascene::test
