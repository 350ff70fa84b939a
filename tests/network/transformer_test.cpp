#include "network/convolution/linear.hpp"
#include "network/windows.hpp"
#include "tests/network/graphs.hpp"
#include "tests/support/workspace.hpp"

namespace damascene::test {
namespace {

using namespace detail;
using ops::Convolution;

/// Returns one block with cells of 4 pixels, whose products are deep enough for deep stages.
SharedGraph small_transformer() {
  RandomGraph graph(ops::Unfold{3, 1, 1, 0.5F, 4});
  const auto linear = [&](int outputs, const std::vector<int>& inputs) {
    return graph.add(Convolution{.outputs = outputs, .kernel = 1, .relu = false}, inputs);
  };
  const int tokens =
      graph.add(ops::Positions{3}, {linear(64, {graph.add(ops::Patches{2, 1}, {0})})});
  const int qkv = linear(192, {graph.add(ops::LayerNorm{1e-6F}, {tokens})});
  const int mixed = linear(64, {graph.add(ops::Attention{}, {qkv}), tokens});
  const int coarse = linear(32, {graph.add(ops::LinearGelu{320}, {mixed})});
  const int half =
      graph.add(Convolution{.outputs = 32, .stride = 2, .upsamples = true}, {0, coarse});
  return graph.end_with(half).graph();
}

Array<float, 2> windowed(Context& context, const SharedGraph& graph, View<const float, 3> image) {
  const Array<float, 2> logits(context, {image.shape(0), image.shape(1)});
  fill_bytes(context, logits, 0xff);
  run_in_windows(context, graph, upload(context, image), logits);
  return download(context, logits);
}

ON_BOTH_BACKENDS(Transformers);

TEST_P(Transformers, SeeTheImageMirroredToWholeCellsAtOddSizes) {
  const SharedGraph graph = small_transformer();
  for (const auto& [height, width] : {Shape<2>{1, 1}, {61, 90}}) {
    const auto image = random_array<float, 3>({height, width, 3}, 1);
    const Array<float, 4> whole({1, round_up(height, 4), round_up(width, 4), 3});
    for (Index i = 0; i < whole.size(); ++i)
      whole.data()[i] = image(mirror(i / 3 / whole.shape(2), height),
                              mirror(i / 3 % whole.shape(2), width), i % 3);
    const auto expected = defined_logits(*graph, whole);
    // A GPU rounds each activation to 11 bits.
    EXPECT_LE(
        max_difference(windowed(context(), graph, image), expected[0].crop({0, 0, height, width})),
        GetParam() == Backend::cuda ? 0.02 : 1e-4);
  }
}

TEST_P(Transformers, BlendWindowsOfAGraphThatSeesOnlyOnePixelIntoItsOwnLogits) {
  RandomGraph built(ops::Unfold{3, 1, 1, 0.5F, 4});
  built.add(Convolution{.outputs = 1, .kernel = 1, .relu = false}, {0});
  const auto image = random_array<float, 4>({1, 520, 1301, 3}, 2);
  EXPECT_LE(max_difference(windowed(context(), built.graph(), image[0]),
                           logits_of(context(), built.graph(), image)[0]),
            1e-5);
}

TEST(TransformersOnAGpu, AgreeWithTheKernelsOfOlderGpusAtOddSizes) {
  NEEDS_GPU();
  const SharedGraph graph = small_transformer();
  const auto image = random_array<float, 3>({101, 135, 3}, 3);
  Context own(Backend::cuda), older(Backend::cuda);
  executor_of(older).assume_architecture(75);
  const auto expected = windowed(older, graph, image);
  for (int round = 0; round < 3; ++round)
    EXPECT_EQ(max_difference(windowed(own, graph, image), expected), 0);
}

TEST(TransformersOnAGpu, MultiplyInTilesOfEveryWidthAsOlderGpusDoAtOddSizes) {
  NEEDS_GPU();
  RandomGraph built(ops::Unfold{3, 1, 1, 0.5F, 4});
  const int tokens = built.add(Convolution{.outputs = 384, .kernel = 1}, {0});
  const int wide = built.add(Convolution{.outputs = 1152, .kernel = 1}, {tokens});
  const int bent = built.add(ops::LinearGelu{1536}, {wide});
  const Convolution contract{.outputs = 384, .kernel = 1, .relu = false};
  const SharedGraph graph = built.end_with(built.add(contract, {bent, tokens})).graph();
  Context own(Backend::cuda), older(Backend::cuda);
  executor_of(older).assume_architecture(75);
  for (const Shape<4>& batch : {Shape<4>{1, 41, 61, 3}, {3, 1, 1, 3}, {2, 16, 8, 3}}) {
    const auto images = random_array(batch, 4);
    EXPECT_EQ(max_difference(logits_of(own, graph, images), logits_of(older, graph, images)), 0);
  }
}

TEST(LinearPlans, FillAnSm90OnceWithABsdsImagesTokens) {
  for (const DeviceLimits& gpu : known_gpus()) {
    for (const auto& [inputs, outputs, width] :
         {std::tuple(24, 72, 192), {24, 96, 256}, {96, 24, 64}}) {
      const std::optional<LinearPlan> plan = plan_linear({1, 1, inputs, outputs, {41, 61}}, gpu);
      ASSERT_EQ(plan.has_value(), gpu.architecture == 90) << gpu.name;
      if (!plan) continue;
      EXPECT_NO_THROW(require_fit(plan->launch, gpu));
      EXPECT_EQ(plan->layout.outputs, width);
      EXPECT_EQ(plan->launch.grid, (Shape<3>{6, 20, 1}));
    }
  }
}

TEST(Windows, AreBoundedAndFadeIntoEachOther) {
  for (const int pixels : {1, 512, 513, 896, 897, 1400, 5003}) {
    const WindowAxis axis(pixels, 8, 512);
    EXPECT_LE(axis.length, 512);
    EXPECT_EQ(axis.start_of(axis.count - 1) + axis.length, round_up(pixels, 8));
    std::vector<double> sums(pixels);
    for (int window = 0; window < axis.count; ++window) {
      const int start = axis.start_of(window), end = min(start + axis.length, pixels);
      float before = window == 0 ? 1 : 0;
      for (int pixel = start; pixel < end; ++pixel) {
        const float share = axis.share(window, pixel);
        sums[pixel] += share;
        EXPECT_LT(std::abs(share - std::exchange(before, share)), 0.02) << pixels << " " << pixel;
      }
    }
    EXPECT_THAT(sums, testing::Each(testing::DoubleNear(1, 1e-6)));
  }
}

ON_EVERY_THREAD_COUNT(WindowMemory);

TEST_P(WindowMemory, IsWhatItSaysAndStopsGrowing) {
  Context context = open();
  const SharedGraph graph = small_transformer();
  const Array<float, 3> image = zeros<float, 3>(context, {90, 1100, 3});
  const Array<float, 2> logits(context, {90, 1100});
  const Workspace stated = windows_workspace(context, *graph, logits.shape());
  expect_workspace(context, stated.scratch + stated.packed, 0.5,
                   [&] { run_in_windows(context, graph, image, logits); });
  EXPECT_LE(windows_workspace(context, *graph, {9000, 9000}).scratch,
            windows_workspace(context, *graph, {512, 512}).scratch);
}

}  // namespace
}  // namespace damascene::test
