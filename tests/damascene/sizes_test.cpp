// These tests cover large images: reduced and windowed eigenproblems, and reduced-scale detection.
#include <numeric>

#include "tests/damascene/result.hpp"
#include "tests/support/maps.hpp"

namespace damascene::test {
namespace {

/// Returns the mean over the rows of the map's greatest value near the bar's left side.
double bar_strength(View<const float, 2> map) {
  const auto [height, width] = map.shape();
  double sum = 0;
  for (Index y = height / 2; y < height / 2 + 10; ++y)
    sum += strongest(map, {y, 3 * width / 4 - 3, 1, 8});
  return sum / 10;
}

ON_BOTH_BACKENDS(Sizes);

TEST_P(Sizes, AReducedOrWindowedEigenproblemKeepsTheMapsPlaceAndStrength) {
  for (const DetectWith& detect : each_method) {
    SCOPED_TRACE(detect.model);
    const auto photo = synthetic_photo(151, 203);
    const Result full = detect(GetParam(), photo);
    EXPECT_EQ(full.report.spectral_scale, 1);
    for (const auto& [options, scale] : {std::pair(DetectorOptions{.spectral_pixels = 8000}, 0.5),
                                         {{.spectral_pixels = 3500}, 1 / 3.0},
                                         {{.spectral_window = 110}, 1}}) {
      SCOPED_TRACE(scale);
      const Result result = detect(GetParam(), photo, options);
      expect_sound(result);
      EXPECT_EQ(result.report.spectral_scale, scale);
      EXPECT_EQ(max_difference(result.local, full.local), 0);
      EXPECT_GT(correlation(values_of(result.soft), values_of(full.soft)), 0.9);
      for (Index y = 40; y < 140; ++y) EXPECT_GT(strongest(result.ucm, {y, 152, 1, 1}), 0.5) << y;
      EXPECT_NEAR(bar_strength(result.soft) / bar_strength(full.soft), 1, 0.25);
    }
  }
}

TEST_P(Sizes, StrengthsDoNotGrowWithTheImage) {
  Detector detector({.model = load_model("reference"), .spectral_pixels = 40000},
                    Context(GetParam()));
  const auto strength = [&](Index height, Index width) {
    const Array<float, 3> gpb({8, height, width});
    detector.detect(synthetic_photo(height, width), {.oriented = gpb});
    return bar_strength(gpb[0]);
  };
  EXPECT_NEAR(strength(700, 900) / strength(350, 450), 1, 0.15);
}

TEST_P(Sizes, AScaleKeepsContoursThinWholeAndInPlaceOnOddSizes) {
  const auto photo = synthetic_photo(121, 163);
  const Result full = detect_gpb(GetParam(), photo);
  for (const double scale : {0.8, 0.5, 0.37}) {
    SCOPED_TRACE(scale);
    const Result result = detect_gpb(GetParam(), photo, {.scale = scale});
    expect_sound(result);
    EXPECT_EQ(result.report.spectral_scale, scale);
    for (Index y = 40; y < 110; ++y) {
      EXPECT_EQ(count_nonzero(values_of(result.thin.crop({y, 117, 1, 12}))), 1) << y;
      EXPECT_GT(strongest(result.thin, {y, 121, 1, 5}), 0.2) << y;
      EXPECT_GT(strongest(result.ucm, {y, 120, 1, 5}), 0.3) << y;
    }
    EXPECT_GT(correlation(values_of(result.soft), values_of(full.soft)), 0.75);
  }
}

TEST_P(Sizes, AScaleTakesTinyAndFlatImagesAndFindsBadValues) {
  for (const DetectWith& detect : each_method) {
    SCOPED_TRACE(detect.model);
    for (const auto& [height, width] : {Shape<2>{1, 1}, {2, 90}, {37, 41}}) {
      const Array<float, 3> flat({height, width, 3});
      std::fill_n(flat.data(), flat.size(), 0.43F);
      for (const double scale : {0.01, 0.73})
        EXPECT_EQ(count_nonzero(values_of(detect(GetParam(), flat, {.scale = scale}).soft)), 0);
      for (const float bad : {NAN, 1.01F, -0.01F}) {
        flat(0, 0, 1) = bad;
        EXPECT_ERROR(InvalidArgument, "outside [0, 1]", detect(GetParam(), flat, {.scale = 0.3}));
      }
    }
  }
}

TEST_P(Sizes, AScaleKeepsAThinEdgeMapsStrength) {
  const Array<float, 2> edges = lines({{50, 1}}, {80, 100});
  const auto height_at = [&](double scale) {
    Hierarchy hierarchy;
    Detector({.scale = scale}, Context(GetParam()))
        .detect_from_edges(edges, {.hierarchy = &hierarchy});
    return hierarchy.heights().back();
  };
  for (const double scale : {0.5, 0.25}) EXPECT_GT(height_at(scale), 0.5 * height_at(1)) << scale;
}

TEST_P(Sizes, AScaleTakesBytesInEitherMemoryAlike) {
  const auto bytes = random_array<std::uint8_t>(Shape<3>{45, 61, 3}, 1, 0, 256);
  Detector detector({.scale = 0.5}, Context(GetParam()));
  EXPECT_GT(correlation(values_of(Result(detector, bytes).soft),
                        values_of(Result(detector, upload(detector.context(), bytes)).soft)),
            0.999);
}

TEST(SizeOptions, AreChecked) {
  EXPECT_ERROR(InvalidArgument, "scale is 2", Detector({.scale = 2}));
  EXPECT_ERROR(InvalidArgument, "spectral_pixels is 0", Detector({.spectral_pixels = 0}));
  EXPECT_ERROR(InvalidArgument, "spectral_window is 3", Detector({.spectral_window = 3}));
  EXPECT_ERROR(InvalidArgument, "no eigenvectors",
               Detector({.spectral_window = 32})
                   .detect(synthetic_photo(9, 9), {.eigenvectors = Array<float, 3>({16, 9, 9})}));
}

}  // namespace
}  // namespace damascene::test
