#include "tests/damascene/result.hpp"

namespace damascene::test {
namespace {

constexpr double radius = 171.3, middle_y = 240.4, middle_x = 310.2;

/// Returns a sharp disc on a plain ground.
Array<float, 3> disc_picture(const Shape<2>& size = {481, 643}) {
  constexpr float ground[] = {0.2F, 0.4F, 0.3F}, paint[] = {0.8F, 0.5F, 0.4F};
  Array<float, 3> picture({size[0], size[1], 3});
  for (Index i = 0; i < picture.size(); ++i) {
    const Index y = i / 3 / size[1], x = i / 3 % size[1];
    const double outside = std::hypot(static_cast<double>(y) + 0.5 - middle_y,
                                      static_cast<double>(x) + 0.5 - middle_x) -
                           radius;
    picture.data()[i] = std::lerp(ground[i % 3], paint[i % 3],
                                  static_cast<float>(std::clamp(0.5 - outside, 0.0, 1.0)));
  }
  return picture;
}

struct Fit {
  Index pixels = 0;
  double mean_distance = 0;
};

/// A contour pixel stands for its bottom right corner.
Fit fit_to_disc(View<const float, 2> map) {
  Fit fit;
  for (Index y = 0; y < map.shape(0); ++y) {
    for (Index x = 0; x < map.shape(1); ++x) {
      if (map(y, x) < 0.3) continue;
      ++fit.pixels;
      fit.mean_distance += std::abs(
          std::hypot(static_cast<double>(y + 1) - middle_y, static_cast<double>(x + 1) - middle_x) -
          radius);
    }
  }
  fit.mean_distance /= static_cast<double>(fit.pixels);
  return fit;
}

ON_BOTH_BACKENDS(Looks);

TEST_P(Looks, ThatAreReducedLieOnTheFullSizeEdgesOnOddSizes) {
  const auto picture = disc_picture();
  for (const auto& [model, size] : {std::pair("objects", 90), {"details", 131}}) {
    const Array<float, 2> thin({481, 643}), soft({481, 643}), ucm({481, 643});
    Hierarchy hierarchy;
    Detector detector({.model = load_model(model), .size = size}, Context(GetParam()));
    EXPECT_EQ(detector.detect(picture, {.thin = thin, .soft = soft, .hierarchy = &hierarchy}).size,
              size);
    draw_ucm(hierarchy, ucm);
    // A circle of 8-connected pixels has 5.66 for each of its radius, and of 4-connected ones 8.
    EXPECT_NEAR(static_cast<double>(fit_to_disc(thin).pixels) / radius, 5.66, 0.3) << model;
    EXPECT_NEAR(static_cast<double>(fit_to_disc(ucm).pixels) / radius, 8, 0.3) << model;
    EXPECT_LT(fit_to_disc(thin).mean_distance, 0.5) << model;
    EXPECT_LT(fit_to_disc(ucm).mean_distance, 0.5) << model;
    const std::vector<double> row = values_of(soft.crop({240, 0, 1, 300}));
    EXPECT_NEAR(static_cast<double>(std::ranges::max_element(row) - row.begin() + 1),
                middle_x - radius, 1)
        << model;
  }
}

TEST_P(Looks, OfAnySizeNeverReadMaskedPixelsOnOddSizes) {
  const auto photo = synthetic_photo(61, 97);
  const Mask mask({61, 97});
  for (Index y = 2; y < 61; ++y) std::fill_n(&mask(y, 3), 40 + y / 2, 1);
  for (const Index size : {31, 150}) {
    const DetectorOptions options{.size = size};
    const Result clean = detect(GetParam(), photo, options, mask);
    const auto spoilt = synthetic_photo(61, 97);
    for (Index i = 0; i < spoilt.size(); ++i)
      spoilt.data()[i] = mask.data()[i / 3] != 0 ? photo.data()[i] : NAN;
    Detector detector(options, Context(GetParam()));
    // The uploads must be on the detector's own stream, or it could overtake them.
    Context& own = detector.context();
    const Result from_device(detector, upload(own, spoilt.view()), upload(own, mask.view()));
    expect_sound(from_device);
    EXPECT_GT(correlation(values_of(from_device.soft), values_of(clean.soft)), 0.9999);
    EXPECT_EQ(strongest(from_device.soft, {0, 75, 61, 22}), 0);
  }
}

TEST_P(Looks, ThatAreEnlargedGiveThinContoursInPlace) {
  for (const DetectWith& detect : {detect_gpb, DetectWith{"objects"}}) {
    const auto photo = synthetic_photo(41, 55);
    const Result plain = detect(GetParam(), photo),
                 result = detect(GetParam(), photo, {.size = 125});
    expect_sound(result);
    EXPECT_EQ(result.report.size, 125);
    for (Index y = 15; y < 35; ++y) {
      const auto peak = [&](View<const float, 2> map) {
        const std::vector<double> row = values_of(map.crop({y, 39, 1, 6}));
        return std::ranges::max_element(row) - row.begin();
      };
      EXPECT_EQ(count_nonzero(values_of(result.thin.crop({y, 40, 1, 4}))), 1) << detect.model << y;
      EXPECT_EQ(peak(result.thin), peak(plain.thin)) << detect.model << y;
      EXPECT_EQ(peak(result.ucm), peak(plain.ucm)) << detect.model << y;
    }
    EXPECT_GT(correlation(values_of(result.soft), values_of(plain.soft)), 0.6) << detect.model;
  }
}

TEST_P(Looks, TakeTinyImagesAndNameBadSizes) {
  for (const auto& [height, width] : {Shape<2>{1, 1}, {2, 90}, {90, 1}})
    expect_sound(detect(GetParam(), synthetic_photo(height, width), {.size = 16}));
  EXPECT_ERROR(InvalidArgument, "size is 15", Detector({.size = 15}, Context(GetParam())));
  EXPECT_ERROR(InvalidArgument, "exclude each other",
               Detector({.scale = 0.5, .size = 64}, Context(GetParam())));
}

}  // namespace
}  // namespace damascene::test
