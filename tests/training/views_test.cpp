#include "damascene/training/views.hpp"

#include "damascene/training/networks.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

ON_BOTH_BACKENDS(Views);

/// A bright box, with its outline where BSDS would have it.
std::vector<training::Example> box_example(bool is_masked = false) {
  const Shape<2> size{37, 43};
  detail::Photo photo{Array<float, 3>({size[0], size[1], 1})};
  if (is_masked) photo.mask = Array<std::uint8_t, 2>(size);
  bsds::GroundTruth truth;
  truth.push_back({Array<std::uint8_t, 2>(size)});
  for (Index y = 9; y < 28; ++y) {
    for (Index x = 11; x < 32; ++x) {
      photo.pixels(y, x, 0) = y > 9 && x > 11 ? 1 : 0;
      truth[0].boundaries(y, x) = y == 9 || y == 27 || x == 11 || x == 31;
    }
  }
  std::vector<training::Example> examples;
  examples.push_back(training::make_example(photo, truth));
  return examples;
}

TEST_P(Views, OfOddSizesKeepTheTargetsOnTheImagesEdges) {
  const auto examples = box_example();
  const DetectorOptions options{load_model("reference")};
  training::ViewPool pool(context(), examples, options, {}, 1);
  for (int round = 0; round < 7; ++round) {
    const detail::Lesson lesson = pool.next_lesson();
    const auto input = get(lesson.input);
    const auto targets = get(lesson.targets);
    for (Index crop = 0; crop < targets.shape(0); ++crop) {
      const auto overlap = [&](Index dy, Index dx) {
        double sum = 0;
        for (Index y = 1; y + 1 < targets.shape(1); ++y) {
          for (Index x = 1; x + 1 < targets.shape(2); ++x) {
            // The brightness's slope at the pixel's bottom right corner.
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

TEST_P(Views, TeachNothingAboutLeftOutPixels) {
  const auto examples = box_example(true);
  const DetectorOptions options{load_model("reference")};
  training::ViewPool pool(context(), examples, options, {}, 1);
  EXPECT_THAT(values_of(get(pool.next_lesson().targets)), testing::Each(-1));
}

TEST_P(Views, OfAShortTrainingComeFromAllOverASortedSet) {
  std::vector<training::Example> examples(200);
  for (int i = 0; i < 200; ++i) examples[i] = std::move(box_example(i < 100).front());
  const DetectorOptions options{load_model("classic")};
  for (const std::uint64_t seed : {1, 2, 3, 4}) {
    training::ViewPool pool(context(), examples, options, {.seed = seed}, 1);
    double known_crops = 0;
    for (int round = 0; round < 5; ++round) {
      const auto targets = get(pool.next_lesson().targets);
      for (Index crop = 0; crop < 8; ++crop)
        known_crops += std::ranges::max(values_of(targets[crop])) > 0;
    }
    EXPECT_NEAR(known_crops / 40, 0.5, 0.35) << seed;
  }
}

TEST_P(Views, TheSeedAloneDecidesTheNetworks) {
  const auto examples = box_example();
  const auto fitted = [&](std::uint64_t seed, int threads) {
    Context own({.backend = GetParam(), .threads = threads});
    const training::Recipe recipe{.steps = 6, .seed = seed, .local{{{16, 16}}}, .global{{{16}}}};
    return training::fit_networks(own, examples, recipe, [](auto /*progress*/) {})
        .networks->global.parameters;
  };
  const std::vector<float> first = fitted(1, 1);
  EXPECT_EQ(fitted(1, 3), first);
  EXPECT_NE(fitted(2, 3), first);
}

}  // namespace
}  // namespace damascene::test
