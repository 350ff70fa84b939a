#include <damascene/localcues.hpp>

#include "core/kernel_math.hpp"
#include "localcues/parabola_plan.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

Array<float, 4> fit(Context& context, View<const float, 4> planes, const std::vector<int>& radii) {
  const Array<float, 4> fitted(context, planes.shape());
  fit_parabolas(context, upload(context, planes), fitted, radii);
  return download(context, fitted);
}

ON_BOTH_BACKENDS(Parabola);

TEST_P(Parabola, KeepsParabolasUpToTheBorderOnOddSizes) {
  const std::vector<int> radii{3, 10, 30};
  for (const Shape<2> size : {Shape<2>{61, 97}, {5, 70}, {35, 2}, {1, 1}}) {
    const Array<float, 4> planes({3, 8, size[0], size[1]});
    for (Index plane = 0; plane < 24; ++plane) {
      const detail::BoundaryFrame frame(static_cast<int>(plane % 8));
      for (Index y = 0; y < size[0]; ++y) {
        for (Index x = 0; x < size[1]; ++x) {
          const double across = frame.across(static_cast<double>(y), static_cast<double>(x)) / 50;
          planes(plane / 8, plane % 8, y, x) = static_cast<float>(1 + across - across * across);
        }
      }
    }
    EXPECT_LE(max_difference(fit(context(), planes, radii), planes), 2e-4)
        << size[0] << 'x' << size[1];
  }
}

TEST_P(Parabola, OnOneRowIsTheSavitzkyGolayFilter) {
  const Array<float, 4> impulse({1, 8, 1, 15});
  for (Index o = 0; o < 8; ++o) impulse(0, o, 0, 7) = 35;
  const auto fitted = fit(context(), impulse, {3});
  EXPECT_LE(max_difference(values_of(fitted[0][0][0].slice(0, 4, 7)), {0, -3, 12, 17, 12, -3, 0}),
            1e-4);
  // Along a horizontal boundary one row determines no parabola, so the cue stays raw.
  EXPECT_EQ(max_difference(fitted[0][4], impulse[0][4]), 0);
}

TEST_P(Parabola, IgnoresWhatAnEarlierLargerImageLeftBehind) {
  const auto small = random_array(Shape<4>{1, 8, 9, 13}, 1);
  const auto first = fit(context(), small, {5});
  fit(context(), random_array(Shape<4>{2, 8, 40, 50}, 2), {5, 10});
  EXPECT_EQ(max_difference(fit(context(), small, {5}), first), 0);
}

TEST_P(Parabola, HasTheGoldenKernels) {
  NEEDS_DATA("golden");
  const Array<float, 4> impulse({4, 8, 81, 81});
  for (Index plane = 0; plane < 32; ++plane) impulse(plane / 8, plane % 8, 40, 40) = 1;
  EXPECT_LE(max_difference(fit(context(), impulse, {3, 5, 10, 20}).crop({20, 20, 41, 41}),
                           golden<float, 4>("kernels/parabola")),
            1e-6);
}

TEST_P(Parabola, MatchesTheGoldenCues) {
  NEEDS_DATA("golden");
  const auto fitted = fit(context(), golden<float, 4>("colour/cues_raw"),
                          {3, 5, 10, 5, 10, 20, 5, 10, 20, 5, 10, 20});
  const auto expected = golden<float, 4>("colour/cues_smooth");
  for (Index cue = 0; cue < 12; ++cue) {
    EXPECT_LE(max_difference(fitted[cue][cue % 8], expected[cue][0]), 2e-4) << cue;
    EXPECT_LE(max_difference(fitted[cue][(cue + 3) % 8], expected[cue][1]), 2e-4) << cue;
  }
}

TEST(ParabolaPlans, FitEveryGpuOrSayWhyNot) {
  for (const auto& gpu : known_gpus()) {
    const auto plan = detail::plan_parabola({32768, 32768}, {32768, 32768}, 30, gpu);
    EXPECT_EQ(plan.shared_bytes, 92 * 92 * 4);
    EXPECT_ERROR(DeviceLimit, "texture of 5x40000",
                 detail::plan_parabola({5, 40000}, {5, 40000}, 3, gpu));
  }
  EXPECT_THAT(
      [] {
        detail::plan_parabola({9, 9}, {9, 9}, 20, {"GTX 280", 13, 30, 16384, 16384});
      },
      testing::ThrowsMessage<DeviceLimit>(
          testing::MatchesRegex("parabola: kernel fit_parabola .* needs 26496 bytes.*")));
}

}  // namespace
}  // namespace damascene::test
