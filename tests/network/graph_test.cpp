#include "core/rect.hpp"
#include "network/convolution/strips.hpp"
#include "tests/network/graphs.hpp"
#include "tests/support/workspace.hpp"

namespace damascene::test {
namespace {

using namespace detail;

Array<float, 3> tiled_logits(Context& context, const SharedGraph& graph,
                             View<const float, 4> images, Index tile_side = 10'000) {
  const Array<float, 3> logits(context, {images.shape(0), images.shape(1), images.shape(2)});
  fill_bytes(context, logits, 0xff);
  const auto uploaded = upload(context, images);
  for (const auto& [tile, part] : graph_tiles(*graph, logits[0].shape(), tile_side)) {
    const Rect own = relative_to(tile, part);
    run_graph(context, graph, uploaded.slice(1, part.y, part.height).slice(2, part.x, part.width),
              logits.crop(tile), own.y, own.x);
  }
  return download(context, logits);
}

ON_BOTH_BACKENDS(Graphs);

TEST_P(Graphs, ComputeWhatTheirLayersDefineAtAnySize) {
  // A GPU rounds each activation to 11 bits.
  const double tolerance = GetParam() == Backend::cuda ? 0.02 : 1e-4;
  for (const int stride : {2, 1}) {
    const SharedGraph graph = random_layers(stride).graph();
    // The sizes 20 and 19 share their first tensor, and so a CUDA graph.
    for (const auto& [height, width] :
         {Shape<2>{1, 1}, {2, 71}, {71, 3}, {32, 64}, {37, 45}, {20, 20}, {20, 20}, {19, 19}}) {
      const auto images = random_array<float, 4>({1, height, width, 3}, 5);
      EXPECT_LE(
          max_difference(tiled_logits(context(), graph, images), defined_logits(*graph, images)),
          tolerance)
          << height << "x" << width << " with the stride " << stride;
    }
  }
}

TEST_P(Graphs, GiveTheSameBytesInTilesAndWhenRepeated) {
  const SharedGraph graph = random_layers().graph();
  const auto image = random_array<float, 4>({1, 203, 301, 3}, 6);
  const auto whole = tiled_logits(context(), graph, image);
  // From the second pass of a size on, a GPU replays a CUDA graph.
  for (const Index tile_side : {400, 400, 400, 50, 77})
    EXPECT_EQ(max_difference(tiled_logits(context(), graph, image, tile_side), whole), 0);
  EXPECT_GT(max_difference(tiled_logits(context(), graph, random_array(image.shape(), 7)), whole),
            1);
}

TEST_P(Graphs, GiveEachImageOfABatchItsOwnBytes) {
  RandomGraph built = random_layers(1);
  built.end_with(built.add(ops::Add{true}, {9, built.add(ops::MaxPool(), {9})}));
  const SharedGraph graph = built.graph();
  const auto images = random_array<float, 4>({5, 23, 37, 3}, 12);
  for (int round = 0; round < 3; ++round) {
    const auto together = tiled_logits(context(), graph, images);
    for (Index image = 0; image < 5; ++image)
      EXPECT_EQ(max_difference(tiled_logits(context(), graph, images.slice(0, image, 1))[0],
                               together[image]),
                0);
  }
}

TEST_P(Graphs, TakeOneGrayChannelForAllThree) {
  const SharedGraph graph = random_layers().graph();
  const auto gray = random_array<float, 4>({1, 20, 33, 1}, 8);
  const View<const float, 4> thrice(gray.data(), {1, 20, 33, 3}, {0, 33, 1, 0});
  EXPECT_EQ(
      max_difference(tiled_logits(context(), graph, gray), tiled_logits(context(), graph, thrice)),
      0);
}

TEST_P(Graphs, GiveBoundedLogitsWhateverTheirWeights) {
  RandomGraph built = random_layers();
  for (Node& node : built.nodes) {
    for (Half& weight : node.weights) weight = to_half(to_float(weight) > 0 ? 60000 : -60000);
  }
  EXPECT_THAT(
      values_of(tiled_logits(context(), built.graph(), as_stack(synthetic_photo(30, 40).view()))),
      testing::Each(testing::AllOf(testing::Ge(-max_logit), testing::Le(max_logit))));
}

TEST(GraphsOnAGpu, GiveTheSameBytesWithLittleSharedMemory) {
  NEEDS_GPU();
  const SharedGraph graph = random_layers().graph();
  const auto image = random_array<float, 4>({1, 150, 230, 3}, 9);
  Context roomy(Backend::cuda);
  const auto expected = tiled_logits(roomy, graph, image);
  for (const std::size_t bytes : {64'000, 24'000, 16'000}) {
    Context limited(Backend::cuda);
    executor_of(limited).limit_shared_memory(bytes);
    EXPECT_EQ(max_difference(tiled_logits(limited, graph, image), expected), 0) << bytes;
  }
}

TEST(GraphsOnAGpu, GiveTheSameBytesWithTheKernelsOfOlderGpusAtOddSizes) {
  NEEDS_GPU();
  RandomGraph built(ops::Unfold{3, 3, 2, 0.5F, 4});
  for (const int outputs : {32, 64, 96, 160}) {
    const int fine = built.add(ops::Convolution{.outputs = outputs, .kernel = 1},
                               {static_cast<int>(built.nodes.size()) - 1});
    const int coarse = built.add(ops::Convolution{.outputs = outputs, .stride = 2}, {fine});
    built.add(ops::Convolution{.outputs = outputs, .relu = false}, {coarse, coarse});
    built.add(ops::Convolution{.outputs = outputs, .upsamples = true}, {fine, coarse + 1});
  }
  const SharedGraph graph = built.end_with(static_cast<int>(built.nodes.size()) - 1).graph();
  Context older(Backend::cuda);
  executor_of(older).assume_architecture(75);
  // With few multiprocessors, even small images get wide tiles, and several for each block.
  for (const int multiprocessors : {1, 5, 132}) {
    Context own(Backend::cuda);
    executor_of(own).assume_multiprocessors(multiprocessors);
    for (const Shape<4>& batch :
         {Shape<4>{1, 1, 1, 3}, {7, 5, 3, 3}, {2, 9, 531, 3}, {3, 67, 45, 3}}) {
      const auto images = random_array(batch, 11);
      EXPECT_EQ(
          max_difference(tiled_logits(own, graph, images), tiled_logits(older, graph, images)), 0)
          << multiprocessors << " " << testing::PrintToString(batch);
    }
  }
}

TEST(GraphsOnTheCpu, GiveTheSameBytesWithAnyNumberOfThreads) {
  const SharedGraph graph = random_layers().graph();
  const auto image = random_array<float, 4>({2, 90, 130, 3}, 10);
  Context one({.backend = Backend::cpu, .threads = 1});
  Context many({.backend = Backend::cpu, .threads = 16});
  EXPECT_EQ(max_difference(tiled_logits(one, graph, image), tiled_logits(many, graph, image)), 0);
}

TEST(Halves, ComeBackFromTheirFloats) {
  for (int bits = 0; bits < 0x10000; ++bits) {
    if ((bits & 0x7c00) == 0x7c00) continue;
    ASSERT_EQ(to_half(to_float(static_cast<Half>(bits))), bits);
  }
}

TEST(ConvolutionPlans, FitEveryKnownGpuAndCoverTheBatch) {
  for (const DeviceLimits& gpu : known_gpus()) {
    for (const LayerShape& shape :
         {LayerShape{3, 1, 1, 1, {1, 1}}, LayerShape{3, 2, 64, 64, {11, 16}, 64},
          LayerShape{1, 2, 3, 7, {161, 241}, 5}, LayerShape{3, 1, 2, 2, {2000, 2000}}}) {
      const auto [layout, launch] = plan_layer(shape, gpu);
      EXPECT_LE(launch.shared_bytes, gpu.shared_per_block) << gpu.name;
      EXPECT_GE(launch.grid[0] * layout.rows() * LayerLayout::columns * layout.groups(),
                shape.size[0] * shape.size[1] * shape.output_groups);
      EXPECT_EQ(launch.grid[1], shape.images);
      EXPECT_NO_THROW(require_fit(plan_filter_gradient({shape.images, shape.size[0], shape.size[1]},
                                                       shape.input_groups, shape.output_groups),
                                  gpu));
    }
  }
}

TEST(Divisors, DivideEveryNumberOf31Bits) {
  std::mt19937 random(1);
  for (const unsigned value : {1U, 2U, 3U, 7U, 62U, 64U, 129U, 65'537U, 2'000'000'011U}) {
    const unsigned last_multiple = INT32_MAX / value * value;
    for (const unsigned number : {0U, value - 1, value, last_multiple - 1, last_multiple,
                                  unsigned{INT32_MAX}, static_cast<unsigned>(random() / 2)})
      EXPECT_EQ(Divisor{value}.divide(number), number / value) << number << " by " << value;
  }
}

TEST(StripPlans, AreForSm90AndHaveOneSlotForEachPixel) {
  for (const DeviceLimits& gpu : known_gpus()) {
    for (const LayerShape& shape :
         {LayerShape{3, 1, 1, 2, {1, 1}}, LayerShape{3, 2, 64, 64, {11, 16}, 64},
          LayerShape{1, 1, 3, 7, {161, 241}, 5, 4}, LayerShape{3, 1, 2, 10, {3, 1001}, 2, 1}}) {
      const std::optional<StripPlan> plan = plan_strips(shape, gpu);
      ASSERT_EQ(plan.has_value(), gpu.architecture == 90) << gpu.name;
      if (!plan) continue;
      EXPECT_NO_THROW(require_fit(plan->launch, gpu));
      const Array<int, 3> slots({shape.images, shape.size[0], shape.size[1]});
      for (int slot = 0; slot < plan->tiles / plan->parts * plan->layout.tile(); ++slot) {
        const auto [image, y, x, column] = plan->line.pixel_of(slot);
        if (image < shape.images && y < shape.size[0] && x < shape.size[1] &&
            column < plan->line.columns)
          ++slots(image, y, x);
      }
      EXPECT_THAT(values_of(slots), testing::Each(1));
    }
  }
}

TEST(GraphChecks, NameTheLayerAndTheCause) {
  using Nodes = std::vector<Node>;
  static constexpr auto op = [](Node & node) -> auto& {
    return std::get<ops::Convolution>(node.op);
  };
  const std::pair<void (*)(Nodes&), const char*> damages[] = {
      {[](Nodes& all) { op(all[3]).kernel = 5; }, "layer3 must have a kernel of 1 or 3"},
      {[](Nodes& all) { op(all[3]).outputs = 2000; }, "layer3 must have 1 to 1024 outputs"},
      {[](Nodes& all) { op(all[2]).is_precise = true; }, "layer2 must have 1 to 16 outputs and"},
      {[](Nodes& all) { all[3].inputs = {3}; }, "layer3 must read an earlier layer"},
      {[](Nodes& all) { all[3].inputs = {1}; }, "layer3 has the wrong number of weights"},
      {[](Nodes& all) {
         all[3] = {"late", ops::Input{8}};
       },
       "late must read an earlier layer"},
      {[](Nodes& all) { op(all[7]).upsamples = false; }, "layer7 adds one of another size"},
      {[](Nodes& all) { all[4].inputs[1] = 1; }, "layer4 must add an earlier layer with the same"},
      {[](Nodes& all) { all[5].weights[3] = to_half(1e9F); }, "layer5 has a weight or a bias"},
      {[](Nodes& all) { std::get<ops::Unfold>(all[0].op).stride = 1; }, "or four at half size"},
      {[](Nodes& all) { all.clear(); }, "the number of layers is 0"}};
  for (const auto& [damage, cause] : damages) {
    RandomGraph built = random_layers();
    damage(built.nodes);
    EXPECT_ERROR(InvalidArgument, cause, built.graph());
  }
}

ON_EVERY_THREAD_COUNT(GraphMemory);

TEST_P(GraphMemory, IsWhatTheySay) {
  Context context = open();
  const SharedGraph graph = random_layers().graph();
  bool is_first = true;
  for (const Shape<3>& batch : {Shape<3>{1, 250, 333}, {3, 97, 140}, {1, 3, 9001}}) {
    const auto images = zeros<float, 4>(context, {batch[0], batch[1], batch[2], 3});
    const Array<float, 3> logits(context, batch);
    const Workspace stated = graph_workspace(context, *graph, batch);
    expect_workspace(context, stated.scratch + (std::exchange(is_first, false) ? stated.packed : 0),
                     0.7, [&] { run_graph(context, graph, images, logits); });
  }
}

}  // namespace
}  // namespace damascene::test
