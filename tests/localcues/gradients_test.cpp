#include <damascene/localcues.hpp>

#include <numbers>

#include "localcues/gradients_plan.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

using Histogram = std::vector<double>;

Histogram smoothed_to_unit_mass(const Histogram& counts, double sigma) {
  const auto halo = static_cast<int>(std::ceil(3 * sigma));
  Histogram fractions(counts.size());
  double mass = 0;
  for (int bin = 0; bin < std::ssize(counts); ++bin) {
    for (int step = -halo; step <= halo; ++step) {
      if (!detail::within(bin + step, std::ssize(counts))) continue;
      fractions[bin] +=
          counts[bin + step] * (step == 0 ? 1 : std::exp(-step * step / (2 * sigma * sigma)));
    }
    mass += fractions[bin];
  }
  for (double& fraction : fractions) fraction = mass > 0 ? fraction / mass : 0;
  return fractions;
}

/// Computes one pixel's gradients step by step from their definition.
std::vector<double> gradients_by_definition(View<const std::uint8_t, 2> labels, Index y, Index x,
                                            int radius, const GradientOptions& options) {
  std::vector<Histogram> wedges(16, Histogram(options.bins));
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      if (dy * dy + dx * dx > radius * radius) continue;
      const int label =
          labels(detail::mirror(y + dy, labels.shape(0)), detail::mirror(x + dx, labels.shape(1)));
      ++wedges[detail::wedge_of(dy, dx)][std::min(label, options.bins - 1)];
    }
  }
  for (Histogram& wedge : wedges) wedge = smoothed_to_unit_mass(wedge, options.smoothing);
  std::vector<double> gradients(8);
  for (int o = 0; o < 8; ++o) {
    for (int bin = 0; bin < options.bins; ++bin) {
      double u = 0;
      double v = 0;
      for (int wedge = o; wedge < o + 8; ++wedge) {
        u += wedges[wedge][bin];
        v += wedges[(wedge + 8) % 16][bin];
      }
      if (u + v > 0) gradients[o] += (u - v) * (u - v) / (u + v) / 2;
    }
  }
  return gradients;
}

void expect_definition(Context& context, View<const std::uint8_t, 2> labels,
                       const GradientOptions& options) {
  const auto [height, width] = labels.shape();
  const Array<float, 4> result(context, {std::ssize(options.radii), 8, height, width});
  half_disc_gradients(context, upload(context, labels), result, options);
  const auto gradients = download(context, result);
  // The loop starts at the last pixel, with a stride that meets every row, column and lane.
  for (Index pixel = height * width - 1; pixel >= 0; pixel -= 1 + height * width / 120) {
    const Index y = pixel / width;
    const Index x = pixel % width;
    for (Index scale = 0; scale < result.shape(0); ++scale) {
      ASSERT_LE(
          max_difference(values_of(gradients[scale].crop({y, x, 1, 1})),
                         gradients_by_definition(labels, y, x, options.radii[scale], options)),
          5e-5)
          << "bins " << options.bins << ", radius " << options.radii[scale] << " at " << y << ','
          << x;
    }
  }
}

ON_BOTH_BACKENDS(Gradients);

TEST_P(Gradients, FollowTheDefinitionOnOddSizes) {
  const std::vector<GradientOptions> settings{{25, {3, 5, 10}, 2.5F}, {19, {5, 10, 20}, 1.25F},
                                              {32, {1, 2, 4, 30}, 2}, {64, {5, 10, 20}, 0},
                                              {256, {3, 30}, 0},      {1, {4}, 0}};
  unsigned seed = 0;
  for (const GradientOptions& options : settings) {
    for (const Shape<2> size : {Shape<2>{19, 37}, {1, 1}, {3, 66}}) {
      expect_definition(context(), random_array<std::uint8_t>(size, ++seed, 0, options.bins),
                        options);
    }
  }
}

TEST_P(Gradients, TakeFewOccupiedBinsAndLabelsBeyondTheLast) {
  expect_definition(context(), random_array<std::uint8_t>(Shape<2>{21, 45}, 1, 9, 14),
                    {25, {5, 10}, 1.25F});
  expect_definition(context(), random_array<std::uint8_t>(Shape<2>{21, 45}, 2, 0, 256),
                    {10, {5}, 1});
  expect_definition(context(), random_array<std::uint8_t>(Shape<2>{21, 45}, 3, 0, 256),
                    {10, {5}, 0});
}

TEST_P(Gradients, TakeNarrowRangesAnywhereInTheBinsOnOddSizes) {
  unsigned seed = 0;
  for (const GradientOptions& options : {GradientOptions{25, {2, 5}, 1.25F},
                                         {25, {4}, 2.5F},
                                         {32, {3}, 2},
                                         {25, {3, 5, 10}, 2.5F},
                                         {17, {5, 10, 20}, 1.25F}}) {
    for (const int range : {1, 4, 5, 11, 13}) {
      for (const int first : {0, 3, options.bins - range}) {
        expect_definition(context(),
                          random_array<std::uint8_t>(Shape<2>{5, 7}, ++seed, first, first + range),
                          options);
      }
    }
  }
}

TEST_P(Gradients, AreEightOnAStepAndZeroFarFromIt) {
  const Array<std::uint8_t, 2> labels({31, 53});
  for (Index y = 0; y < 31; ++y) std::fill_n(&labels(y, 20), 33, 1);
  const auto result = output(Shape<4>{1, 8, 31, 53});
  half_disc_gradients(context(), put(labels), result, {2, {10}, 0});
  const auto gradients = get(result);
  EXPECT_NEAR(gradients(0, 0, 15, 20), 8, 1e-5);
  EXPECT_EQ(gradients(0, 4, 15, 20), 0);
  EXPECT_EQ(count_nonzero(values_of(gradients.slice(3, 31, 22))), 0);
}

TEST_P(Gradients, MatchTheGoldenCues) {
  NEEDS_DATA("golden");
  const auto bins = golden<std::uint8_t, 3>("colour/bins");
  const auto textons = golden<std::uint8_t, 2>("colour/textons");
  const auto expected = golden<float, 4>("colour/cues_raw");
  const float smoothing[] = {2.5F, 1.25F, 1.25F, 0};
  for (Index channel = 0; channel < 4; ++channel) {
    const View<const std::uint8_t, 2> labels = channel < 3 ? bins[channel] : textons.view();
    const int count = 1 + *std::max_element(labels.data(), labels.data() + labels.size());
    const auto result = output(expected.slice(0, 0, 3).shape());
    half_disc_gradients(
        context(), put(labels), result,
        {count, channel == 0 ? std::vector{3, 5, 10} : std::vector{5, 10, 20}, smoothing[channel]});
    EXPECT_LE(max_difference(get(result), expected.slice(0, 3 * channel, 3)), 5e-5) << channel;
  }
}

TEST_P(Gradients, NameBadOptions) {
  const auto run = [&](const GradientOptions& options, const std::optional<Rect>& region = {}) {
    half_disc_gradients(context(), output<std::uint8_t>(Shape<2>{5, 5}),
                        output(Shape<4>{1, 8, 5, 5}), options, region);
  };
  EXPECT_ERROR(InvalidArgument, "a radius is 31", run({25, {31}}));
  EXPECT_ERROR(InvalidArgument, "ascend", run({25, {5, 5}}));
  EXPECT_ERROR(InvalidArgument, "with smoothing", run({64, {5}, 1}));
  EXPECT_ERROR(InvalidArgument, "2x8x5x5 is needed", run({25, {3, 5}}));
  EXPECT_ERROR(InvalidArgument, "no part of the 5x5 image", run({25, {3}}, Rect{1, 0, 5, 5}));
}

TEST(GradientsOnASmallGpu, TakeManyBinsInSeveralLaunches) {
  NEEDS_GPU();
  Context context(Backend::cuda);
  detail::executor_of(context).limit_shared_memory(std::size_t{40} * 1024);
  expect_definition(context, random_array<std::uint8_t>(Shape<2>{19, 37}, 1, 0, 250),
                    {250, {5, 20}, 0});
  expect_definition(context, random_array<std::uint8_t>(Shape<2>{19, 37}, 2, 0, 25),
                    {25, {5, 20}, 1.25F});
}

TEST(Wedges, PutTheDiagonalsInTheLaterWedge) {
  for (int i = 0; i < 30; ++i) {
    EXPECT_THAT((std::array{detail::wedge_of(i, i), detail::wedge_of(-1 - i, i),
                            detail::wedge_of(-1 - i, -1 - i), detail::wedge_of(i, -1 - i)}),
                testing::ElementsAre(2, 6, 10, 14));
  }
  for (const auto& wedge : detail::ring_offsets(-1, detail::max_radius))
    EXPECT_LE(wedge.size(), 255);
}

TEST(Wedges, DivideTheAngleEvenly) {
  for (int dy = -30; dy <= 30; ++dy) {
    for (int dx = -30; dx <= 30; ++dx) {
      const double turns = std::atan2(dx + 0.5, dy + 0.5) / (2 * std::numbers::pi);
      ASSERT_EQ(detail::wedge_of(dy, dx), static_cast<int>(16 * (turns + 1) + 1e-9) % 16);
    }
  }
}

TEST(Wedges, MatchTheGoldenOnes) {
  NEEDS_DATA("golden");
  const Array<int, 2> wedges({41, 41});
  std::fill_n(wedges.data(), wedges.size(), -1);
  const auto offsets = detail::ring_offsets(-1, 20);
  for (int wedge = 0; wedge < 16; ++wedge) {
    for (const auto [dy, dx] : offsets[wedge]) wedges(20 + dy, 20 + dx) = wedge;
  }
  EXPECT_EQ(max_difference(wedges, golden<int, 2>("kernels/wedges")), 0);
}

TEST(GradientPlans, FitEveryGpuAndCoverAllBins) {
  for (const auto& gpu : known_gpus()) {
    for (const int halo : {1, 10, 20, 30}) {
      for (const auto& [bins, smoothed] :
           {std::pair{25, true}, {32, true}, {1, false}, {64, false}, {256, false}}) {
        const auto plan = detail::plan_gradients({10000, 10000}, bins, halo, smoothed, gpu);
        EXPECT_LE(plan.launch.shared_bytes, gpu.shared_per_block) << gpu.name;
        EXPECT_EQ(plan.launch.shared_bytes, plan.layout.bytes());
        EXPECT_GE(plan.layout.bins, plan.bins_per_launch + (plan.bins_per_launch < bins ? 1 : 0));
      }
    }
  }
}

TEST(GradientPlans, ShrinkForASmallerGpu) {
  const auto gpus = known_gpus();
  const auto& t4 = gpus[0];
  const auto& h100 = gpus[5];
  EXPECT_LT(detail::plan_gradients({321, 481}, 32, 20, true, t4).layout.warps,
            detail::plan_gradients({321, 481}, 32, 20, true, h100).layout.warps);
  EXPECT_LT(detail::plan_gradients({321, 481}, 100, 20, false, t4).bins_per_launch, 100);
  EXPECT_EQ(detail::plan_gradients({321, 481}, 100, 20, false, h100).bins_per_launch, 100);
}

TEST(GradientPlans, ThatCannotFitNameTheStageTheKernelAndTheBytes) {
  const detail::DeviceLimits gpu{"GTX 280", 13, 30, 16384, 16384};
  EXPECT_THAT(
      [&] {
        detail::plan_gradients({321, 481}, 25, 20, true, gpu);
      },
      testing::ThrowsMessage<DeviceLimit>(testing::MatchesRegex(
          "gradients: kernel smoothed_gradients .* needs 20992 bytes .* allows 16384.*")));
}

}  // namespace
}  // namespace damascene::test
