// These tests compare the CPU's results across instruction sets and numbers of threads.
#include <damascene/detector.hpp>
#include <damascene/localcues.hpp>
#include <damascene/spectral.hpp>

#include "learned/learned_cue.hpp"
#include "network/trainer.hpp"
#include "tests/damascene/result.hpp"
#include "tests/network/graphs.hpp"
#include "tests/support/instruction_sets.hpp"

namespace damascene::test {
namespace {

using detail::InstructionSet;

/// The width spans several SIMD vectors under every instruction set, and leaves a remainder.
constexpr Shape<2> photo_size{45, 149};

/// This suite compares each instruction set that the processor has with the one below it.
class InstructionSets : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (set > detail::best_instruction_set()) GTEST_SKIP() << "no " << GetParam();
  }

  template <class Compute>
  double difference(const Compute& compute) {
    return max_difference(under(set, compute), under(lesser, compute));
  }

  InstructionSet set = detail::instruction_set_named(GetParam());
  InstructionSet lesser = static_cast<InstructionSet>(static_cast<int>(set) - 1);
  bool both_fuse = lesser != InstructionSet::baseline;
  Context context{Backend::cpu};
};
INSTANTIATE_TEST_SUITE_P(, InstructionSets, testing::Values("avx2", "avx512"),
                         [](const auto& named) { return named.param; });

TEST_P(InstructionSets, ChooseTheirOwnInstances) {
  const auto lanes = [] {
    int found = 0;
    detail::vectorised([&]<class Unit>(Unit) { found = Unit::lanes; });
    return found;
  };
  EXPECT_EQ(under(InstructionSet::baseline, lanes), 4);
  EXPECT_EQ(under(set, lanes), 2 * under(lesser, lanes));
}

TEST_P(InstructionSets, AgreeOnFilterResponsesAndWhereBothFuseOnTextons) {
  const auto gray = random_array(photo_size, 1);
  const auto responses = [&] {
    Array<float, 3> values({photo_size[0], photo_size[1], 34});
    filter_responses(context, gray, values);
    return values;
  };
  EXPECT_LE(difference(responses), both_fuse ? 0 : 1e-6);
  if (!both_fuse) return;
  const auto textons = [&] {
    Array<std::uint8_t, 2> labels(photo_size);
    find_textons(context, gray, labels);
    return labels;
  };
  EXPECT_EQ(difference(textons), 0);
}

TEST_P(InstructionSets, AgreeOnLocalCues) {
  const CueLabels labels = find_cue_labels(context, synthetic_photo(photo_size[0], photo_size[1]));
  const auto cues = [&] {
    Array<float, 4> values({12, 8, photo_size[0], photo_size[1]});
    local_cues(context, labels, values);
    return values;
  };
  // Unless both sets use FMA, the bound is the one that holds against the golden gradients.
  EXPECT_LE(difference(cues), both_fuse ? 1e-5 : 5e-5);
}

TEST_P(InstructionSets, AgreeOnEigenvaluesForEachWidthOfBlock) {
  const auto contours = random_array(Shape<2>{27, 43}, 2, 0, 0.3);
  for (const Index count : {5, 12, 17, 26, 33}) {
    const auto eigenvalues = [&] {
      const Array<float, 3> weights({40, 27, 43});
      const Array<float, 3> vectors({count, 27, 43});
      const StencilGraph graph = intervening_contour(context, contours, weights);
      return smallest_eigenpairs(context, graph, vectors, {.tolerance = 1e-3}).eigenvalues;
    };
    EXPECT_LE(difference(eigenvalues), 1e-5) << count;
  }
}

TEST_P(InstructionSets, AgreeOnSpb) {
  const auto vectors = random_array(Shape<3>{3, photo_size[0], photo_size[1]}, 3);
  const auto spb = [&] {
    Array<float, 3> values({8, photo_size[0], photo_size[1]});
    spectral_pb(context, vectors, {0.25, 0.5, 1}, values);
    return values;
  };
  EXPECT_LE(difference(spb), 1e-6);
}

TEST_P(InstructionSets, AgreeOnANetworksLogits) {
  const Model model = load_model("learned");
  const auto features = random_array<std::uint8_t>(Shape<3>{16, 37, 45}, 4, 0, 256);
  EXPECT_LE(difference([&] {
              return detail::local_logits(context, *model.as<CueNetworks>(), features, 45);
            }),
            1e-3);
}

TEST_P(InstructionSets, AgreeOnAGraphsLogitsAndGradients) {
  const detail::SharedGraph graph = random_layers().graph();
  const auto images = random_array<float, 4>({1, 37, 45, 3}, 5);
  const auto targets = random_array<float, 3>({1, 37, 45}, 6);
  EXPECT_LE(difference([&] { return logits_of(context, graph, images); }), 1e-4);
  const auto gradient = [&] {
    detail::NetworkTrainer trainer(context, graph, std::vector<float>(graph->parameter_count(), 1));
    return detail::upload_vector(context, trainer.gradient({targets.shape(), images}, targets));
  };
  EXPECT_LE(difference(gradient), 1e-4);
}

TEST(InstructionSetNames, MustBeKnown) {
  EXPECT_ERROR(InvalidArgument, "DAMASCENE_CPU is 'sse9'", detail::instruction_set_named("sse9"));
}

TEST(CpuDetection, DoesNotDependOnTheNumberOfThreads) {
  const auto photo = synthetic_photo(photo_size[0], photo_size[1]);
  const auto oriented = [&](int threads) {
    Array<float, 3> map({8, photo_size[0], photo_size[1]});
    Detector({}, Context({.backend = Backend::cpu, .threads = threads}))
        .detect(photo, {.oriented = map});
    return map;
  };
  const auto alone = oriented(1);
  EXPECT_GT(count_nonzero(values_of(alone)), 0);
  for (const int threads : {2, 3, 16})
    EXPECT_EQ(max_difference(oriented(threads), alone), 0) << threads;
}

}  // namespace
}  // namespace damascene::test
