#include "network/layer_plan.hpp"
#include "tests/network/graphs.hpp"
#include "tests/support/workspace.hpp"

namespace damascene::test {
namespace {

using namespace detail;

constexpr Index untiled = 10'000;

Array<float, 2> graph_logits(Context& context, const SharedGraph& graph, View<const float, 3> image,
                             Index tile_side = untiled) {
  const Array<float, 2> logits(context, {image.shape(0), image.shape(1)});
  fill_bytes(context, logits, 0xff);
  run_graph(context, graph, upload(context, image), tile_side, logits);
  return download(context, logits);
}

ON_BOTH_BACKENDS(Graphs);

TEST_P(Graphs, ComputeWhatTheirLayersDefineAtAnySize) {
  // A GPU rounds each activation to 11 bits.
  const double tolerance = GetParam() == Backend::cuda ? 0.02 : 1e-4;
  for (const int head_outputs : {4, 1}) {
    const SharedGraph graph = graph_of(random_layers(head_outputs));
    for (const auto& [height, width] : {Shape<2>{1, 1}, {2, 71}, {71, 3}, {32, 64}, {37, 45}}) {
      const auto image = random_array<float, 3>({height, width, 3}, 5);
      const Array<double, 2> expected = defined_logits(*graph, image);
      EXPECT_LE(max_difference(graph_logits(context(), graph, image), expected), tolerance)
          << height << "x" << width << " with " << head_outputs;
    }
  }
}

TEST_P(Graphs, GiveTheSameBytesInTilesAndWhenRepeated) {
  const SharedGraph graph = graph_of(random_layers(4));
  const auto image = random_array<float, 3>({203, 301, 3}, 6);
  const Array<float, 2> whole = graph_logits(context(), graph, image);
  // From the second pass of a size on, a GPU replays a CUDA graph.
  for (const Index tile_side : {untiled, untiled, untiled, Index{50}, Index{77}})
    EXPECT_EQ(max_difference(graph_logits(context(), graph, image, tile_side), whole), 0);
  EXPECT_GT(max_difference(graph_logits(context(), graph, random_array(image.shape(), 7)), whole),
            1);
}

TEST_P(Graphs, TellSizesApartThatTheirHeadsShare) {
  std::vector<GraphLayer> layers = random_layers(4);
  layers.front().stride = 1;
  layers.back().stride = 2;
  const SharedGraph graph = graph_of(layers);
  for (const Index side : {20, 20, 20, 19, 19, 20}) {
    const auto image = random_array<float, 3>({side, side, 3}, 11);
    EXPECT_LE(max_difference(graph_logits(context(), graph, image), defined_logits(*graph, image)),
              0.02);
  }
}

TEST_P(Graphs, TakeOneGrayChannelForAllThree) {
  const SharedGraph graph = graph_of(random_layers(4));
  const auto gray = random_array<float, 3>({20, 33, 1}, 8);
  const View<const float, 3> thrice(gray.data(), {20, 33, 3}, {33, 1, 0});
  EXPECT_EQ(
      max_difference(graph_logits(context(), graph, gray), graph_logits(context(), graph, thrice)),
      0);
}

TEST_P(Graphs, GiveBoundedLogitsWhateverTheirWeights) {
  std::vector<GraphLayer> layers = random_layers(4);
  for (GraphLayer& layer : layers) {
    for (Half& weight : layer.weights) weight = to_half(to_float(weight) > 0 ? 60000 : -60000);
  }
  EXPECT_THAT(
      values_of(graph_logits(context(), graph_of(layers), synthetic_photo(30, 40))),
      testing::Each(testing::AllOf(testing::Ge(-largest_logit), testing::Le(largest_logit))));
}

TEST(GraphsOnAGpu, GiveTheSameBytesWithLittleSharedMemory) {
  NEEDS_GPU();
  const SharedGraph graph = graph_of(random_layers(4));
  const auto image = random_array<float, 3>({150, 230, 3}, 9);
  Context roomy(Backend::cuda);
  const Array<float, 2> expected = graph_logits(roomy, graph, image);
  for (const std::size_t bytes : {64'000, 24'000, 16'000}) {
    Context limited(Backend::cuda);
    executor_of(limited).limit_shared_memory(bytes);
    EXPECT_EQ(max_difference(graph_logits(limited, graph, image), expected), 0) << bytes;
  }
}

TEST(GraphsOnTheCpu, GiveTheSameBytesWithAnyNumberOfThreads) {
  const SharedGraph graph = graph_of(random_layers(4));
  const auto image = random_array<float, 3>({90, 130, 3}, 10);
  Context one({.backend = Backend::cpu, .threads = 1});
  Context many({.backend = Backend::cpu, .threads = 16});
  EXPECT_EQ(max_difference(graph_logits(one, graph, image), graph_logits(many, graph, image)), 0);
}

TEST(LayerPlans, FitEveryKnownGpuAndCoverTheLayer) {
  for (const DeviceLimits& gpu : known_gpus()) {
    for (const LayerShape& shape :
         {LayerShape{3, 1, 1, 1, {1, 1}}, LayerShape{3, 2, 64, 64, {11, 16}},
          LayerShape{1, 2, 3, 7, {161, 241}}, LayerShape{3, 1, 2, 2, {2000, 2000}}}) {
      const auto [layout, launch] = plan_layer(shape, gpu);
      EXPECT_LE(launch.shared_bytes, gpu.shared_per_block) << gpu.name;
      EXPECT_GE(launch.grid[0] * layout.rows() * LayerLayout::columns * layout.groups(),
                shape.size[0] * shape.size[1] * shape.output_groups);
    }
  }
}

TEST(GraphChecks, NameTheLayerAndTheCause) {
  using Layers = std::vector<GraphLayer>;
  const std::pair<void (*)(Layers&), const char*> damages[] = {
      {[](Layers& all) { all[2].kernel = 5; }, "layer2 must have a kernel of 1 or 3"},
      {[](Layers& all) { all[2].outputs = 12; }, "layer2 must have 8 to 1024 outputs"},
      {[](Layers& all) { all[2].input = 3; }, "layer2 must read an earlier layer"},
      {[](Layers& all) { all[2].input = 1; }, "layer2 has other channels"},
      {[](Layers& all) { all[6].upsamples = false; }, "layer6 adds one of another size"},
      {[](Layers& all) { all[3].addend = 1; }, "layer3 must add an earlier layer with the same"},
      {[](Layers& all) { all[4].weights.pop_back(); }, "layer4 has the wrong number"},
      {[](Layers& all) { all[4].weights[3] = to_half(1e9F); }, "layer4 has a weight or a bias"},
      {[](Layers& all) { all[0].stride = 1; }, "or four at half size"},
      {[](Layers& all) { all.clear(); }, "the number of layers is 0"}};
  for (const auto& [damage, cause] : damages) {
    Layers layers = random_layers(4);
    damage(layers);
    EXPECT_ERROR(InvalidArgument, cause, graph_of(layers));
  }
}

ON_EVERY_THREAD_COUNT(GraphMemory);

TEST_P(GraphMemory, IsWhatTheySay) {
  Context context = open();
  const SharedGraph graph = graph_of(random_layers(4));
  const Shape<2> size{250, 333};
  const auto image = zeros<float, 3>(context, {size[0], size[1], 3});
  const Array<float, 2> logits(context, size);
  Index tables = graph_table_bytes(context, *graph);
  for (const Index tile_side : {untiled, Index{60}}) {
    expect_workspace(context,
                     std::exchange(tables, 0) + graph_bytes(context, *graph, size, tile_side), 0.7,
                     [&] { run_graph(context, graph, image, tile_side, logits); });
  }
}

}  // namespace
}  // namespace damascene::test
