#include <damascene/drawing.hpp>

#include <numeric>

#include "tests/support/maps.hpp"

namespace damascene::test {
namespace {

TEST(Strokes, RunSmoothlyAlongAStaircaseAndLeaveOutDashes) {
  const Array<float, 2> thin({40, 100});
  for (Index x = 0; x < 100; ++x) thin(5 + x / 4, x) = 0.6F;
  thin(30, 10) = thin(30, 11) = thin(35, 20) = 1;
  const std::vector<Stroke> strokes = trace_strokes(thin);
  ASSERT_EQ(strokes.size(), 1);
  EXPECT_NEAR(strokes[0].strength, 0.6, 1e-5);
  EXPECT_LT(strokes[0].points.size(), 12);
  for (const Point& point : strokes[0].points)
    EXPECT_NEAR(point.y, 5 + point.x / 4, point.x > 3 && point.x < 97 ? 0.1 : 0.4);
}

TEST(Strokes, CloseALoopAndFadeWithTheirContour) {
  const Array<float, 2> thin({30, 90});
  for (Index i = 5; i <= 20; ++i) thin(5, i) = thin(20, i) = thin(i, 5) = thin(i, 20) = 1;
  const Stroke loop = trace_strokes(thin).at(0);
  EXPECT_EQ(std::pair(loop.points[0].y, loop.points[0].x),
            std::pair(loop.points.back().y, loop.points.back().x));
  for (Index x = 0; x < 90; ++x) thin(25, x) = 0.6F * static_cast<float>(x) / 90;
  const std::vector<Stroke> strokes = trace_strokes(thin);
  ASSERT_GT(strokes.size(), 4);
  EXPECT_LT(strokes[0].ink, 0.2);
  EXPECT_EQ(strokes[strokes.size() - 2].ink, 1);
}

TEST(OutlinePictures, HaveLinesOfTheirWidthDarkOnWhiteOrInverted) {
  const Array<float, 2> thin = lines({{9, 1}, {20, 0.05F}}), dark({20, 30}), bright({20, 30});
  for (const float width : {1.0F, 2.5F, 6.0F}) {
    draw_outline(thin, dark, {width});
    draw_outline(thin, bright, {width, true});
    const std::vector<double> row = values_of(bright[10]);
    EXPECT_NEAR(std::reduce(row.begin(), row.end()), width, 1e-5);
    EXPECT_EQ(bright(10, 9), 1);
    for (Index i = 0; i < dark.size(); ++i) ASSERT_EQ(dark.data()[i], 1 - bright.data()[i]);
  }
  EXPECT_GT(detail::line_width_for({3000, 4000}, {}), 3 * detail::line_width_for({321, 481}, {}));
  EXPECT_ERROR(InvalidArgument, "line_width is -1", draw_outline(thin, dark, {-1}));
}

}  // namespace
}  // namespace damascene::test
