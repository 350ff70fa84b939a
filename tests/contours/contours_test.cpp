#include <damascene/contours.hpp>

#include "contours/steps.hpp"
#include "core/kernel_math.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

/// Counts the 8-connected components of non-zero pixels, or the 4-connected components of zero
/// pixels and the outside.
int count_pieces(View<const float, 2> map, bool foreground) {
  const Array<bool, 2> open({map.shape(0) + 2, map.shape(1) + 2});
  std::fill_n(open.data(), open.size(), !foreground);
  for (Index y = 0; y < map.shape(0); ++y) {
    for (Index x = 0; x < map.shape(1); ++x) open(y + 1, x + 1) = (map(y, x) != 0) == foreground;
  }
  int pieces = 0;
  for (Index start = 0; start < open.size(); ++start) {
    pieces += open.data()[start] ? 1 : 0;
    for (std::vector<Shape<2>> stack{{start / open.shape(1), start % open.shape(1)}};
         !stack.empty();) {
      const auto [y, x] = stack.back();
      stack.pop_back();
      if (!detail::within(y, open.shape(0)) || !detail::within(x, open.shape(1)) ||
          !std::exchange(open(y, x), false))
        continue;
      for (Index step = 0; step < 9; ++step) {
        if (foreground || step % 2 == 1) stack.push_back({y + step / 3 - 1, x + step % 3 - 1});
      }
    }
  }
  return pieces;
}

Array<float, 2> thinned(Context& context, View<const float, 2> map) {
  const auto result = upload(context, map);
  thin_to_skeleton(context, result, result);
  return download(context, result);
}

Array<float, 2> suppressed(Context& context, View<const float, 3> mpb) {
  const Array<float, 2> result(context, mpb[0].shape());
  suppress_nonmaxima(context, upload(context, mpb), result);
  return download(context, result);
}

ON_BOTH_BACKENDS(Contours);

TEST_P(Contours, WeighAndAddCuesOnOddSizes) {
  const auto cues = random_array(Shape<4>{3, 8, 7, 37}, 1, -1, 1);
  const auto there = put(cues);
  const auto sum = output(cues[0].shape());
  const auto maximum = output(Shape<2>{7, 37});
  weigh_cues(context(), there, {2, 0, -3}, sum);
  add_cue(context(), there[1], 0.5F, sum);
  max_over_orientations(context(), sum, maximum);
  const Array<float, 2> expected({7, 37});
  for (Index pixel = 0; pixel < expected.size(); ++pixel) {
    float best = -INFINITY;
    for (Index o = 0; o < 8; ++o) {
      const auto cue = [&](Index index) { return cues[index][o].data()[pixel]; };
      best = std::max(best, 2 * cue(0) + 0.5F * cue(1) - 3 * cue(2));
    }
    expected.data()[pixel] = best;
  }
  EXPECT_LE(max_difference(get(maximum), expected), 1e-6);
}

TEST_P(Contours, SuppressionKeepsTheMiddleOfARidgeAtEachOrientation) {
  for (int o = 0; o < 8; ++o) {
    const detail::BoundaryFrame frame(o);
    const auto across = [&](Index y, Index x) {
      return frame.across(static_cast<double>(y - 10), static_cast<double>(x - 12));
    };
    const Array<float, 3> mpb({8, 21, 25});
    for (Index y = 0; y < 21; ++y) {
      for (Index x = 0; x < 25; ++x)
        mpb(o, y, x) = static_cast<float>(0.5 * detail::gaussian(std::pow(across(y, x), 2), 2));
    }
    const auto thin = suppressed(context(), mpb);
    EXPECT_FLOAT_EQ(thin(10, 12), 0.6F) << o;
    EXPECT_EQ(count_pieces(thin, true), 1) << o;
    EXPECT_EQ(count_nonzero(values_of(thin[0])) + count_nonzero(values_of(thin[20])), 0) << o;
    EXPECT_EQ(thin(10, 0) > 0, o == 4);
    for (Index pixel = 0; pixel < thin.size(); ++pixel) {
      EXPECT_TRUE(thin.data()[pixel] == 0 || std::abs(across(pixel / 25, pixel % 25)) < 0.75) << o;
    }
  }
}

TEST_P(Contours, SuppressionIgnoresRoundingNoiseAndClampsAtOne) {
  EXPECT_EQ(count_nonzero(values_of(
                suppressed(context(), random_array(Shape<3>{8, 9, 9}, 2, 5e-4, 5.001e-4)))),
            0);
  const Array<float, 3> peak({8, 3, 3});
  peak(2, 1, 1) = 5;
  EXPECT_THAT(values_of(suppressed(context(), peak)),
              testing::ElementsAre(0, 0, 0, 0, 1, 0, 0, 0, 0));
}

TEST_P(Contours, ThinningKeepsTopologyAndValuesOnOddSizes) {
  unsigned seed = 0;
  for (const Shape<2> size : {Shape<2>{61, 97}, {1, 70}, {33, 32}, {5, 1}}) {
    for (const double empty_fraction : {0.1, 0.5}) {
      const auto map = random_array(size, ++seed);
      std::replace_if(
          map.data(), map.data() + map.size(), [&](float value) { return value < empty_fraction; },
          0);
      const auto thin = thinned(context(), map);
      EXPECT_EQ(count_pieces(thin, true), count_pieces(map, true));
      EXPECT_EQ(count_pieces(thin, false), count_pieces(map, false));
      EXPECT_EQ(count_different(values_of(thin), values_of(map)),
                count_nonzero(values_of(map)) - count_nonzero(values_of(thin)));
      EXPECT_EQ(max_difference(thinned(context(), thin), thin), 0);
    }
  }
}

TEST_P(Contours, ThinningABatchGivesTheCpusSkeletonsOnOddSizes) {
  const auto maps = random_array<float, 3>({3, 231, 75}, 1, -1, 1);
  std::replace_if(
      maps.data(), maps.data() + maps.size(), [](float value) { return value < 0; }, 0);
  // Thick blocks take many passes, long after the other rows have come to rest.
  for (Index y = 0; y < 40; ++y) {
    std::fill_n(&maps(1, 170 + y, 20), 50, 1.0F);
    std::fill_n(&maps(2, y / 2, 0), 75, 1.0F);
  }
  Context host(Backend::cpu);
  const auto thin = output(maps.shape());
  detail::thin_maps(context(), put(maps), thin);
  for (Index image = 0; image < 3; ++image) {
    const auto own = get(thin[image]);
    EXPECT_EQ(max_difference(own, thinned(host, maps[image])), 0);
    EXPECT_EQ(max_difference(own, thinned(context(), own)), 0);
  }
}

TEST_P(Contours, ThinningLeavesABarsMiddleLine) {
  const Array<float, 2> map({15, 80});
  for (Index y = 3; y < 12; ++y) std::fill_n(&map(y, 5), 70, 1.0F);
  const auto thin = thinned(context(), map);
  EXPECT_THAT(values_of(thin.crop({7, 15, 1, 50})), testing::Each(1));
  EXPECT_EQ(count_nonzero(values_of(thin.slice(1, 15, 50))), 50);
}

TEST_P(Contours, MatchTheGoldenThinnedMpb) {
  NEEDS_DATA("golden");
  for (const std::string folder : {"colour", "gray"}) {
    const auto expected = golden<float, 2>(folder + "/mpb_thin");
    EXPECT_LE(
        max_difference(suppressed(context(), golden<float, 3>(folder + "/mpb_oriented")), expected),
        1e-5);
  }
}

TEST_P(Contours, MatchTheGoldenMaskedAndThinGpb) {
  NEEDS_DATA("golden");
  for (const std::string folder : {"colour", "gray"}) {
    const auto mpb = golden<float, 2>(folder + "/mpb_thin");
    const auto map = output(mpb.shape());
    max_over_orientations(context(), put(golden<float, 3>(folder + "/gpb_oriented")), map);
    keep_on_contours(context(), map, put(mpb), map);
    EXPECT_LE(max_difference(get(map), golden<float, 2>(folder + "/gpb_masked")), 1e-5);
    EXPECT_LE(max_difference(thinned(context(), get(map)), golden<float, 2>(folder + "/gpb_thin")),
              1e-5);
  }
}

}  // namespace
}  // namespace damascene::test
