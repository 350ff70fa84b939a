#include "core/rect.hpp"
#include "tests/network/graphs.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/workspace.hpp"

namespace damascene::test {
namespace {

using namespace detail;

Array<float, 3> integer_logits(const SharedGraph& graph, View<const float, 4> images,
                               Index tile_side = 10'000, int threads = 2) {
  Context context({.backend = Backend::cpu, .threads = threads});
  Array<float, 3> logits({images.shape(0), images.shape(1), images.shape(2)});
  for (const auto& [tile, part] : graph_tiles(*graph, logits[0].shape(), tile_side)) {
    const Rect own = relative_to(tile, part);
    run_graph(context, graph, images.slice(1, part.y, part.height).slice(2, part.x, part.width),
              logits.crop(tile), own.y, own.x, /*in_integers=*/true);
  }
  return logits;
}

/// A GPU's float16 gets as much.
constexpr double integer_tolerance = 0.02;

TEST(IntegerGraphs, ComputeWhatTheirLayersDefineAtAnySize) {
  for (const int stride : {2, 1}) {
    const SharedGraph graph = random_layers(stride).graph();
    for (const auto& [height, width] : {Shape<2>{1, 1}, {2, 71}, {71, 3}, {32, 64}, {37, 45}}) {
      const auto images = random_array<float, 4>({1, height, width, 3}, 5);
      EXPECT_LE(max_difference(integer_logits(graph, images), defined_logits(*graph, images)),
                integer_tolerance)
          << height << "x" << width << " with the stride " << stride;
    }
  }
}

TEST(IntegerGraphs, TakeAnyPatchesAndAHeadWithAResidual) {
  using ops::Convolution;
  for (const ops::Unfold& unfold : {ops::Unfold{2, 1, 1, 0, 1},
                                    {7, 3, 2, 0.3F, -2},
                                    {10, 3, 1, 0.5F, 4},
                                    {32, 1, 2, 0.5F, 4}}) {
    const int outputs = unfold.stride * unfold.stride;
    RandomGraph built(unfold);
    built.add(Convolution{.outputs = 40, .kernel = 1, .relu = false}, {0});
    const int coarse = built.add(Convolution{.outputs = outputs, .stride = 2}, {1});
    built.add(Convolution{.outputs = outputs, .upsamples = true, .relu = unfold.bands == 7},
              {1, coarse});
    const SharedGraph graph = built.graph();
    // A row is longer than one task's part of it.
    const auto images = random_array<float, 4>({1, 5, 601, unfold.bands}, 6);
    EXPECT_LE(max_difference(integer_logits(graph, images), defined_logits(*graph, images)),
              integer_tolerance)
        << unfold.bands;
  }
}

TEST(IntegerGraphs, GiveTheSameBytesWithEveryInstructionSet) {
  const SharedGraph graph = random_layers().graph();
  const auto image = random_array<float, 4>({1, 45, 149, 3}, 7);
  const auto logits = [&] { return integer_logits(graph, image); };
  const auto expected = under(InstructionSet::baseline, logits);
  for (const InstructionSet set : {InstructionSet::avx2, InstructionSet::avx512}) {
    for (const bool vnni : {false, true})
      EXPECT_EQ(max_difference(under(set, logits, vnni), expected), 0);
  }
}

TEST(IntegerGraphs, GiveTheSameBytesInTilesInABatchAndWithAnyNumberOfThreads) {
  const SharedGraph graph = random_layers().graph();
  const auto images = random_array<float, 4>({3, 203, 301, 3}, 8);
  const auto whole = integer_logits(graph, images);
  for (const Index tile_side : {50, 77})
    EXPECT_EQ(max_difference(integer_logits(graph, images, tile_side), whole), 0) << tile_side;
  for (const int threads : {1, 3, 16}) {
    const Index image = threads % 3;
    EXPECT_EQ(max_difference(integer_logits(graph, images.slice(0, image, 1), 10'000, threads)[0],
                             whole[image]),
              0)
        << threads;
  }
}

TEST(IntegerGraphs, TakeOneGrayChannelForAllThree) {
  const SharedGraph graph = random_layers().graph();
  const auto gray = random_array<float, 4>({1, 20, 33, 1}, 9);
  const Array<float, 4> thrice({1, 20, 33, 3});
  for (Index i = 0; i < thrice.size(); ++i) thrice.data()[i] = gray.data()[i / 3];
  EXPECT_EQ(max_difference(integer_logits(graph, gray), integer_logits(graph, thrice)), 0);
}

TEST(IntegerGraphs, ClampWhatExceedsItsRange) {
  RandomGraph built(ops::Unfold{2, 1, 1, 0, 1});
  built.add(ops::Convolution{.outputs = 1, .kernel = 1}, {0});
  built.end_with(built.add(ops::Convolution{.outputs = 1, .kernel = 1}, {1}));
  for (Node& node : built.nodes) {
    std::ranges::fill(node.weights, to_half(1));
    std::ranges::fill(node.biases, 0);
  }
  const auto graph =
      std::make_shared<Graph>(built.nodes, 1, std::vector<LayerRange>{{2, 2}, {2, 0.8F}, {9, 9}});
  const auto image = random_array<float, 4>({1, 6, 6, 2}, 10, 0.6, 1);
  // The second layer's values are over 1.2, and its integers end at 1.25 times its range.
  EXPECT_NEAR(integer_logits(graph, image)(0, 3, 3), 9, 0.01);
}

TEST(IntegerGraphs, GiveBoundedLogitsWhateverTheirWeightsAndRanges) {
  const auto photo = synthetic_photo(30, 40);
  for (const float size : {0.0F, 1e-7F, 60000.0F}) {
    RandomGraph built = random_layers();
    for (Node& node : built.nodes) {
      for (Half& weight : node.weights) weight = to_half(to_float(weight) > 0 ? size : -size);
    }
    const std::size_t layers = built.nodes.size() - 1;
    for (const std::vector<LayerRange>& ranges :
         {std::vector<LayerRange>(), {layers, {0, 0}}, {layers, {1e20F, 1e-20F}}}) {
      const auto graph = std::make_shared<Graph>(built.nodes, 2, ranges);
      EXPECT_THAT(values_of(integer_logits(graph, as_stack(photo.view()))),
                  testing::Each(testing::AllOf(testing::Ge(-max_logit), testing::Le(max_logit))));
    }
  }
}

TEST(IntegerGraphs, RefuseOtherOperatorsAndBadRanges) {
  RandomGraph built = random_layers();
  std::vector<LayerRange> ranges(3);
  EXPECT_ERROR(InvalidArgument, "one range for each layer", Graph(built.nodes, 2, ranges));
  ranges.assign(built.nodes.size() - 1, {1, -1});
  EXPECT_ERROR(InvalidArgument, "a layer's range is -1", Graph(built.nodes, 2, ranges));
  built.end_with(built.add(ops::Add(), {9, 9}));
  EXPECT_ERROR(InvalidArgument, "only convolutions",
               integer_logits(built.graph(), random_array<float, 4>({1, 8, 8, 3}, 11)));
}

TEST(IntegerGraphs, TakeTheMemoryThatTheySay) {
  const SharedGraph graph = random_layers().graph();
  for (const int threads : {1, 16, 64}) {
    Context context({.backend = Backend::cpu, .threads = threads});
    for (const Shape<3>& batch : {Shape<3>{1, 250, 333}, {3, 97, 140}, {1, 3, 9001}}) {
      const auto images = zeros<float, 4>(context, {batch[0], batch[1], batch[2], 3});
      const Array<float, 3> logits(context, batch);
      expect_workspace(context, graph_workspace(context, *graph, batch, true).scratch, 0.7,
                       [&] { run_graph(context, graph, images, logits, 0, 0, true); });
    }
  }
}

}  // namespace
}  // namespace damascene::test
