#include "input/levels.hpp"

#include "input/alpha_census.hpp"
#include "input/prepare.hpp"
#include "input/transfer_curve.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using detail::Levels;
using detail::StoredImage;

constexpr InputRules stretching{.stretches = true};

template <class T>
Array<T, 3> deep_photo(double low, double high, const Shape<2>& size = {90, 120},
                       unsigned seed = 1) {
  const Array<float, 3> photo = synthetic_photo(size[0], size[1], seed);
  const auto [darkest, brightest] = std::ranges::minmax(values_of(photo));
  Array<T, 3> deep(photo.shape());
  for (Index i = 0; i < deep.size(); ++i)
    deep.data()[i] =
        static_cast<T>(std::lerp(low, high, (photo.data()[i] - darkest) / (brightest - darkest)));
  return deep;
}

Levels levels_of(const Image& image, const detail::RangeRule& rule = {stretching}) {
  return detail::choose_levels(nullptr, {image.samples, detail::type_maximum(image.samples)}, rule);
}

void expect_range(const ValueRange& found, double low, double high) {
  EXPECT_NEAR(found.low, low, 0.06 * (high - low));
  EXPECT_NEAR(found.high, high, 0.06 * (high - low));
}

TEST(Levels, StretchOnlyDeepIntegersThatUseASmallPartOfTheirType) {
  for (const auto& [low, high] :
       {std::pair(0, 255), {0, 1023}, {0, 16383}, {0, 32767}, {50000, 54000}})
    expect_range(levels_of(deep_photo<std::uint16_t>(low, high)).ranges[0], low, high);
  expect_range(levels_of(deep_photo<std::int16_t>(-1024, 3000)).ranges[0], -1024, 3000);
  expect_range(levels_of(deep_photo<std::int64_t>(0, 255)).ranges[0], 0, 255);
  for (const auto& [low, high] : {std::pair(0, 65535), {20000, 45000}, {700, 700}})
    EXPECT_FALSE(levels_of(deep_photo<std::uint16_t>(low, high)).clamps) << high;
  EXPECT_FALSE(levels_of(deep_photo<std::uint8_t>(0, 20)).clamps);
  EXPECT_FALSE(levels_of(deep_photo<float>(0, 0.05)).clamps);
}

TEST(Levels, OfAnOlderModelSpanTheType) {
  EXPECT_FALSE(levels_of(deep_photo<std::uint16_t>(0, 4095), {}).clamps);
  EXPECT_ERROR(InvalidArgument, "signed integers; their values run from -5 to 5",
               levels_of(deep_photo<std::int16_t>(-5, 5), {}));
}

TEST(Levels, AreNotUpsetByHotOrDeadPixelsRowsOrColumns) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 generator(seed);
    const Index side = seed % 8 == 0 ? 700 : 80 + 10 * seed;
    const auto image = deep_photo<std::uint16_t>(3000, 5000, {side, side}, seed);
    const auto spoil = [&](Index y, Index x, int value) { std::fill_n(&image(y, x, 0), 3, value); };
    const auto anywhere = [&] { return static_cast<Index>(generator() % side); };
    for (Index count = 0; count < side / 4; ++count)
      spoil(anywhere(), anywhere(), count % 3 == 0 ? 0 : 65535);
    for (Index along = 0; along < side; ++along)
      seed % 2 == 0 ? spoil(9, along, 40000) : spoil(along, 9, 40000);
    expect_range(levels_of(image).ranges[0], 3000, 5000);
    expect_range(levels_of(image, {.given = ValueRange{}}).ranges[0], 3000, 5000);
  }
}

TEST(Levels, PassOverASaturatedPatchAndABorderUnlessTheRestIsNoise) {
  const auto image = deep_photo<std::uint16_t>(30000, 34000);
  const auto noise = random_array<std::uint16_t>(image.shape(), 1, 100, 200);
  for (Index y = 0; y < 20; ++y) {
    std::fill_n(&image(y, 50, 0), 3 * 20, 65535);
    std::fill_n(&noise(y, 50, 0), 3 * 20, 4095);
  }
  std::fill_n(&image(85, 0, 0), 5 * 120 * 3, 0);
  expect_range(levels_of(image).ranges[0], 30000, 34000);
  expect_range(levels_of(noise).ranges[0], 100, 4095);
}

TEST(Levels, ReachASmallObjectAndAThinLine) {
  const Array<std::uint16_t, 3> image({200, 200, 1});
  std::fill_n(image[50].data(), 200, 900);
  expect_range(levels_of(image).ranges[0], 0, 900);
  std::fill_n(image[50].data(), 200, 0);
  for (Index y = 0; y < 4; ++y) std::fill_n(&image(y + 20, 20, 0), 4, 900);
  image(100, 100, 0) = 65535;
  expect_range(levels_of(image).ranges[0], 0, 900);
}

TEST(Levels, KeepColoursButLiftAWeakBand) {
  const auto image = deep_photo<std::uint16_t>(0, 4000);
  std::vector<ValueRange> ranges = levels_of(image).ranges;
  EXPECT_EQ(std::ranges::count(ranges, ranges[0]), 3);
  for (Index at = 1; at < image.size(); at += 3) image.data()[at] /= 12;
  ranges = levels_of(image).ranges;
  EXPECT_EQ(ranges[0], ranges[2]);
  EXPECT_LT(ranges[1].high, ranges[0].high / 4);
}

TEST(Levels, OfAModelApplyOnlyToSamplesThatCanReachThem) {
  const detail::RangeRule rule{{.stretches = true, .range = ValueRange{0, 1023}}};
  EXPECT_EQ(levels_of(deep_photo<std::uint16_t>(100, 300), rule).ranges[0], rule.model.range);
  EXPECT_EQ(levels_of(deep_photo<float>(100, 300), rule).ranges[0], rule.model.range);
  EXPECT_FALSE(levels_of(deep_photo<std::uint8_t>(0, 255), rule).clamps);
  EXPECT_FALSE(levels_of(deep_photo<float>(0, 1), rule).clamps);
  EXPECT_EQ(
      levels_of(deep_photo<std::uint16_t>(0, 9), {rule.model, ValueRange{2, 5}}).ranges[0].high, 5);
}

TEST(Levels, TakeAGroundOnWhichTheSilhouetteShows) {
  const auto ground_for = [](std::uint8_t left, std::uint8_t right) {
    const Array<std::uint8_t, 3> picture({20, 40, 4});
    for (Index y = 5; y < 15; ++y) {
      std::fill_n(&picture(y, 5, 0), 4 * 10, left);
      std::fill_n(&picture(y, 25, 0), 4 * 10, right);
      for (Index x = 5; x < 35; ++x) picture(y, x, 3) = x < 15 || x >= 25 ? 255 : 0;
    }
    return detail::choose_levels(nullptr, {picture.view(), 255, detail::Alpha::transparency}, {})
        .ground;
  };
  EXPECT_EQ(ground_for(0, 120), 1);
  EXPECT_EQ(ground_for(250, 120), 0);
  EXPECT_EQ(ground_for(0, 255), 0.5);
}

TEST(AlphaCensus, TellsARastersAlphaFromItsData) {
  const auto is_mask = [](const auto& value_at) {
    const Array<std::uint8_t, 3> band({10, 100, 1});
    for (Index at = 0; at < band.size(); ++at)
      band.data()[at] = static_cast<std::uint8_t>(value_at(at % 100));
    return detail::alpha_census({band.view(), 255}).is_mask();
  };
  EXPECT_TRUE(is_mask([](Index x) { return x < 30 ? 0 : x < 33 ? 128 : 255; }));
  EXPECT_TRUE(is_mask([](Index x) { return x < 30 ? x % 4 : 255 - x % 4; }));
  EXPECT_FALSE(is_mask([](Index x) { return x % 8; }));
  EXPECT_FALSE(is_mask([](Index x) { return x < 30 ? 0 : 100 + x; }));
  EXPECT_FALSE(is_mask([](Index x) { return x < 95 ? 0 : 200; }));
}

TEST(TransferCurves, MatterOnlyFarFromSrgb) {
  for (const double gamma : {1 / 2.2, 0.45455, 1 / 2.3, 0.0, -1.0})
    EXPECT_TRUE(detail::curve_of_gamma(gamma).empty()) << gamma;
  EXPECT_FALSE(detail::curve_of_gamma(1 / 1.8).empty());
  const std::vector<float> linear = detail::curve_of_gamma(1);
  // Half of the light is sRGB's 188 of 255.
  EXPECT_NEAR(linear[linear.size() / 2], 0.7354, 1e-4);
}

}  // namespace
}  // namespace damascene::test
