// Every operator and its gradient run here on both back ends, within a small graph.
#include <set>

#include "network/trainer.hpp"
#include "tests/network/graphs.hpp"
#include "tests/support/workspace.hpp"

namespace damascene::test {
namespace {

using namespace detail;
using namespace detail::ops;

/// These tensors are there for an operator to read. They have 20 channels, which need padding.
enum Readable { fine = 1, other_fine, coarse };
constexpr int channels = 20;
constexpr int bands = 5;

struct Case {
  Operator op;
  std::vector<int> inputs;  ///< An operator without any begins the graph.
  /// Unless this is 0, a layer first makes this many channels of the input, and no gradient is
  /// asked.
  int widened = 0;
};

const Case operator_cases[] = {
    {ops::Input{bands}, {}},
    {Unfold{bands, 3, 2, 0.5F, 2}, {}},
    {Unfold{bands, 1, 1, 0.25F, -2}, {}},
    {Convolution{.outputs = 40}, {fine}},
    {Convolution{.outputs = 7, .kernel = 1, .relu = false}, {fine}},
    {Convolution{.outputs = channels, .stride = 2}, {fine, coarse}},
    {Convolution{.outputs = 33, .kernel = 1, .stride = 2}, {fine}},
    {Convolution{.outputs = channels}, {fine, fine}},
    {Convolution{.outputs = channels, .upsamples = true}, {fine, coarse}},
    {Convolution{.outputs = 13, .is_precise = true}, {fine}},
    {MaxPool{}, {fine}},
    {Add{}, {fine, other_fine}},
    {Add{.upsamples = true}, {fine, coarse}},
    {SignedSum{-1}, {fine}},
    {Patches{1, 1}, {fine}, 3},
    {Positions{5}, {fine}, channels},
    {LayerNorm{1e-3F}, {fine}, 48},
    {LayerNorm{1e-6F}, {coarse}, 400},
    {Attention{}, {coarse}, 384},
    {LinearGelu{40}, {fine}, channels},
    {LinearGelu{64}, {coarse}, 256},
};

SharedGraph graph_around(const Case& one) {
  RandomGraph graph(one.inputs.empty() ? one.op : Unfold{bands, 3, 1, 0.5F, 2});
  graph.add(Convolution{.outputs = channels, .kernel = 1, .relu = false}, {0});
  if (one.inputs.empty()) return graph.end_with(fine).graph();
  graph.add(Convolution{.outputs = channels, .kernel = 1, .relu = false}, {fine});
  graph.add(Convolution{.outputs = channels, .kernel = 1, .stride = 2, .relu = false}, {fine});
  std::vector<int> inputs = one.inputs;
  if (one.widened > 0)
    inputs = {graph.add(Convolution{.outputs = one.widened, .kernel = 1, .relu = false}, inputs)};
  return graph.end_with(graph.add(one.op, inputs)).graph();
}

std::string name_of(const Case& one, const Shape<4>& batch) {
  return std::string(std::visit([](const auto& op) { return op.name; }, one.op)) + ", case " +
         std::to_string(&one - operator_cases) + ", on " + testing::PrintToString(batch);
}

TEST(OperatorCases, CoverTheTable) {
  std::set<std::size_t> rows;
  for (const Case& one : operator_cases) rows.insert(one.op.index());
  EXPECT_EQ(rows.size(), std::variant_size_v<Operator>)
      << "an operator has no row in operator_cases";
}

ON_BOTH_BACKENDS(Operators);

TEST_P(Operators, GiveWhatTheyDefineAtOddSizes) {
  // A GPU rounds each activation to 11 bits.
  const double tolerance = GetParam() == Backend::cuda ? 0.01 : 1e-4;
  for (const Case& one : operator_cases) {
    const SharedGraph graph = graph_around(one);
    for (const Shape<4>& batch :
         {Shape<4>{1, 1, 1, bands}, {3, 1, 37, bands}, {2, 34, 1, bands}, {2, 19, 34, bands}}) {
      const auto images = random_array(batch, 1);
      EXPECT_LE(max_difference(logits_of(context(), graph, images), defined_logits(*graph, images)),
                tolerance)
          << name_of(one, batch);
    }
  }
}

TEST_P(Operators, SeeNothingBeyondTheirRadius) {
  for (const Case& one : operator_cases) {
    const SharedGraph graph = graph_around(one);
    if (!graph->is_local()) continue;
    const Index radius = graph->receptive_radius();
    const Shape<4> batch{1, 3, 4 * radius + 8, bands};
    const auto before = logits_of(context(), graph, random_array(batch, 2));
    for (const Index at : {2 * radius + 2, 2 * radius + 3}) {
      const auto changed = random_array(batch, 2);
      for (const Index y : {0, 1, 2}) std::fill_n(&changed(0, y, at, 0), bands, 9);
      const auto after = logits_of(context(), graph, changed);
      for (Index x = 0; x < batch[2]; ++x) {
        // Winograd's method mixes the rounding of two neighbours.
        EXPECT_TRUE(std::abs(x - at) <= radius || std::abs(after(0, 1, x) - before(0, 1, x)) < 1e-4)
            << name_of(one, batch) << ": it reaches " << std::abs(x - at) << ", not " << radius;
      }
    }
  }
}

/// An operator's way back shows in the gradients of its own parameters and of those before it.
TEST_P(Operators, HaveTheGradientsOfTheirDefinitionsAtOddSizes) {
  // On a GPU that rounding also moves a few values across a ReLU's bend.
  const double tolerance = GetParam() == Backend::cuda ? 0.1 : 0.005;
  for (const Case& one : operator_cases) {
    const SharedGraph graph = graph_around(one);
    const std::vector<double> parameters = parameters_of(graph->nodes());
    for (const Shape<4>& batch : {Shape<4>{2, 1, 6, bands}, {1, 5, 1, bands}, {2, 17, 18, bands}}) {
      const auto images = random_array(batch, 3);
      const auto targets = random_array<float, 3>({batch[0], batch[1], batch[2]}, 4, -0.2, 1);
      NetworkTrainer trainer(context(), graph, std::vector<float>(parameters.size(), 1));
      if (one.widened > 0) {
        EXPECT_ERROR(InvalidArgument, "has no gradient",
                     trainer.gradient(TestBatch(context(), images).feed, put(targets)));
        continue;
      }
      const std::vector<float> gradient =
          trainer.gradient(TestBatch(context(), images).feed, put(targets));
      const double loss = defined_loss(defined_logits(*graph, images), targets);
      EXPECT_NEAR(trainer.take_loss(), loss, tolerance / 50) << name_of(one, batch);

      for (int node = 0; node < graph->size(); ++node) {
        const Index first = graph->first_parameter(node),
                    biases = first + graph->spec(node).weights;
        for (const auto& [start, end] :
             {std::pair(first, biases), {biases, graph->first_parameter(node + 1)}}) {
          if (start == end) continue;
          // A step of random signs changes the loss by about the gradient's length.
          constexpr double step = 1e-8;
          std::vector<double> moved = parameters;
          double expected = 0, squares = 0;
          for (Index i = start; i < end; ++i) {
            const double sign = random_unit(5, i) < 0.5F ? -1 : 1;
            moved[i] += step * sign;
            expected += sign * gradient[i];
            squares += gradient[i] * gradient[i];
          }
          EXPECT_NEAR((defined_loss(defined_logits(*graph, moved, images), targets) - loss) / step,
                      expected, tolerance * std::sqrt(squares) + 1e-6)
              << name_of(one, batch)
              << (start == first ? ": the weights of node " : ": the biases of node ") << node;
        }
      }
    }
  }
}

ON_EVERY_THREAD_COUNT(OperatorMemory);

TEST_P(OperatorMemory, IsWhatTheySay) {
  for (const Case& one : operator_cases) {
    Context context = open();
    const SharedGraph graph = graph_around(one);
    const Array<float, 4> images({2, 64, 90, bands});
    const TestBatch batch(context, images);
    SCOPED_TRACE(name_of(one, images.shape()));
    const Workspace stated = graph_workspace(context, *graph, batch.feed.shape);
    expect_workspace(context, stated.scratch + stated.packed, 0.5,
                     [&] { run_graph(context, graph, batch.feed, [](const Logits&) {}); });
  }
}

}  // namespace
}  // namespace damascene::test
