#include "training/calibration_fit.hpp"

#include "tests/support/maps.hpp"

namespace damascene::test {
namespace {

using detail::Calibration;

TEST(CalibrationFit, FindsTheCurveThatTheAnnotatorsFollow) {
  const Calibration wanted{1.4F, 0.8F};
  const Shape<2> size{600, 600};
  const Array<float, 2> contours(size);
  bsds::GroundTruth truth;
  for (int annotator = 0; annotator < 4; ++annotator)
    truth.push_back({Array<std::uint8_t, 2>(size)});
  std::mt19937 generator(1);
  std::uniform_real_distribution<float> draw;
  for (Index y = 0; y < 600; y += 6) {
    for (Index x = 0; x < 600; x += 6) {
      const float logit = 6 * draw(generator) - 4;
      contours(y, x) = Calibration().probability(logit);
      for (const bsds::Annotation& annotation : truth) {
        // A true boundary two pixels away counts as a match, and one three away does not.
        const bool agrees =
            draw(generator) < detail::logistic(wanted.slope * logit + wanted.offset);
        annotation.boundaries(y, x + (agrees ? 2 : 3)) = 1;
      }
    }
  }
  detail::CalibrationFit fit;
  fit.add(contours, truth);
  EXPECT_NEAR(fit.result().slope, wanted.slope, 0.05);
  EXPECT_NEAR(fit.result().offset, wanted.offset, 0.05);
}

TEST(CalibrationFit, StaysSoundWithoutContoursOrWithoutErrors) {
  detail::CalibrationFit fit;
  EXPECT_EQ(std::pair(fit.result().slope, fit.result().offset), std::pair(1.0F, 0.0F));
  bsds::GroundTruth truth;
  truth.push_back({Array<std::uint8_t, 2>({500, 9})});
  for (Index y = 0; y < 500; ++y) truth[0].boundaries(y, 4) = 1;
  fit.add(lines({{4, 0.5F}}, {500, 9}), truth);
  EXPECT_THAT(fit.result().probability(0), testing::AllOf(testing::Gt(0.9), testing::Lt(1)));
}

}  // namespace
}  // namespace damascene::test
