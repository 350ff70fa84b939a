#include <damascene/detector.hpp>

#include <numbers>

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

ON_BOTH_BACKENDS(SubpixelContours);

/// Draws the side on which `distance(y, x)` is negative, with a contrast of 150 and noise of 2.
template <class Distance>
Array<std::uint8_t, 3> drawn_shape(const Distance& distance) {
  constexpr int side = 96, samples = 8;
  Array<std::uint8_t, 3> image({side, side, 1});
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 2);
  for (int pixel = 0; pixel < side * side; ++pixel) {
    const int y = pixel / side, x = pixel % side;
    int inside = 0;
    for (int i = 0; i < samples * samples; ++i) {
      const int down = i / samples, across = i % samples;
      inside += distance(y + (down + 0.5) / samples, x + (across + 0.5) / samples) < 0 ? 1 : 0;
    }
    image.data()[pixel] = std::lround(50 + 150.0 * inside / (samples * samples) + noise(random));
  }
  return image;
}

/// Returns the mean and the deviation of the points' distances.
template <class Distance>
std::pair<double, double> errors_of(const Stroke& stroke, const Distance& distance) {
  double sum = 0, squares = 0;
  for (const auto [y, x] : stroke.points) {
    sum += distance(y, x) / std::ssize(stroke.points);
    squares += distance(y, x) * distance(y, x) / std::ssize(stroke.points);
  }
  return {sum, std::sqrt(squares - sum * sum)};
}

const Stroke& longest(const std::vector<Stroke>& strokes) {
  const auto found =
      std::ranges::max_element(strokes, {}, [](const Stroke& one) { return one.points.size(); });
  return strokes.at(found - strokes.begin());
}

TEST_P(SubpixelContours, LieOnSlantedEdges) {
  Detector detector({}, Context(GetParam()));
  for (const double degrees : {0, 7, 30, 45, 90, 118, 200, 300}) {
    const double angle = degrees * std::numbers::pi / 180;
    const auto distance = [&](double y, double x) {
      return (y - 47.25) * std::sin(angle) + (x - 48.375) * std::cos(angle);
    };
    const std::vector<Stroke> strokes = detector.contours(drawn_shape(distance));
    ASSERT_EQ(strokes.size(), 1) << degrees;
    EXPECT_GT(strokes[0].points.size(), 90);
    const auto [bias, scatter] = errors_of(strokes[0], distance);
    EXPECT_LT(std::abs(bias), 0.03) << degrees;
    EXPECT_LT(scatter, 0.04) << degrees;
  }
}

TEST_P(SubpixelContours, CloseAroundADiscWithEveryKindOfModel) {
  for (const char* model : {"objects", "details", "learned", "reference"}) {
    Detector detector({load_model(model)}, Context(GetParam()));
    for (const double reach : {9.3, 30.6}) {
      const auto distance = [&](double y, double x) {
        return std::hypot(y - 46.2, x - 49.7) - reach;
      };
      const Stroke ring = longest(detector.contours(drawn_shape(distance)));
      EXPECT_EQ(ring.points.front().y, ring.points.back().y) << model << reach;
      EXPECT_NEAR(ring.points.size(), 2 * std::numbers::pi * reach, 3) << model << reach;
      const auto [bias, scatter] = errors_of(ring, distance);
      EXPECT_LT(std::abs(bias), 0.03) << model << reach;
      EXPECT_LT(scatter, 0.05) << model << reach;
    }
  }
}

TEST_P(SubpixelContours, KeepToTheMiddleOfAPensStroke) {
  Detector detector({}, Context(GetParam()));
  const auto middle = [](double y, double x) { return 0.28 * (y - 48) + 0.96 * (x - 48); };
  for (const double width : {1.5, 3.0, 5.0}) {
    const auto image =
        drawn_shape([&](double y, double x) { return width / 2 - std::abs(middle(y, x)); });
    const auto [bias, scatter] = errors_of(longest(detector.contours(image)), middle);
    EXPECT_LT(std::abs(bias), 0.25) << width;
    EXPECT_LT(scatter, 0.2) << width;
  }
}

TEST_P(SubpixelContours, ReadNoMaskedPixelAndAreTheSameInEitherMemory) {
  Detector detector({}, Context(GetParam()));
  const auto distance = [](double y, double x) { return y - 40 - 0.2 * x; };
  const auto bytes = drawn_shape(distance);
  const Array<float, 3> image(bytes.shape());
  const Array<std::uint8_t, 2> mask({96, 96});
  for (Index pixel = 0; pixel < mask.size(); ++pixel) {
    mask.data()[pixel] = pixel % 96 < 60 ? 1 : 0;
    image.data()[pixel] = pixel % 96 < 60 ? static_cast<float>(bytes.data()[pixel]) / 255 : NAN;
  }
  Report report;
  const Stroke line = longest(detector.contours(image, {}, mask, &report));
  EXPECT_EQ(report.size, 96);
  EXPECT_LT(errors_of(line, distance).second, 0.06);
  const Stroke other = longest(
      detector.contours(upload(detector.context(), image), {}, upload(detector.context(), mask)));
  ASSERT_EQ(other.points.size(), line.points.size());
  for (std::size_t i = 0; i < line.points.size(); ++i) {
    EXPECT_LT(line.points[i].x, 60.5);
    EXPECT_EQ(other.points[i].y, line.points[i].y);
  }
}

}  // namespace
}  // namespace damascene::test
