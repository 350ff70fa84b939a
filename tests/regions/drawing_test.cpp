#include <damascene/drawing.hpp>

#include <numeric>

#include "regions/strokes.hpp"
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

TEST(Strokes, ThatNobodyCouldSeeAreLeftOut) {
  const Array<float, 2> thin({30, 90});
  for (Index x = 0; x < 90; ++x) {
    thin(5, x) = 0.081F;
    thin(25, x) = 0.1F;
  }
  const std::vector<Stroke> strokes = trace_strokes(thin);
  ASSERT_EQ(strokes.size(), 1);
  EXPECT_NEAR(strokes[0].strength, 0.1, 1e-5);
}

TEST(Strokes, GoOnThroughCrossingsAndSmallGaps) {
  const Array<float, 2> thin({61, 61});
  for (Index i = 0; i < 61; ++i) thin(30, i) = thin(i, 20) = thin(i, 25 + i / 2) = 0.8F;
  thin(30, 8) = thin(30, 9) = 0;
  // This spur would be a crumb.
  thin(10, 19) = thin(10, 18) = thin(10, 17) = 0.8F;
  const std::vector<Stroke> strokes = trace_strokes(thin);
  ASSERT_EQ(strokes.size(), 3);
  for (const auto& [points, strength, ink] : strokes) {
    EXPECT_NEAR(
        std::max(std::abs(points[0].y - points.back().y), std::abs(points[0].x - points.back().x)),
        60, 0.5);
  }
}

TEST(Strokes, OfAnyMapAreFiniteAndNoCrumbs) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Shape<2> size{1 + 7 * (seed % 10), 90 - 4 * seed};
    const Array<float, 2> thin = random_array(size, seed, -0.1 * seed, 1);
    const Array<float, 3> image = random_array(Shape<3>{size[0], size[1], 1 + seed % 4}, seed);
    const DrawingOptions options{seed % 3 == 0 ? 0.0F : static_cast<float>(seed * seed)};
    for (const Stroke& stroke :
         detail::trace_contours(thin, {View<const float, 3>(image)}, options)) {
      ASSERT_GT(stroke.points.size(), 8);
      for (const auto [y, x] : stroke.points)
        ASSERT_TRUE(y >= 0 && y <= size[0] && x >= 0 && x <= size[1]) << seed;
    }
  }
}

TEST(Beziers, FollowACircleWithFewCurvesAndNoKinks) {
  std::vector<Point> circle;
  for (int i = 0; i <= 628; ++i)
    circle.push_back({100 * std::sin(0.01F * i), 100 * std::cos(0.01F * i)});
  const std::vector<Point> chain = detail::fit_beziers(circle, 0.06F);
  EXPECT_LE(chain.size(), 1 + 3 * 8);
  for (std::size_t first = 0; first + 3 < chain.size(); first += 3) {
    const Point a = chain[first], b = chain[first + 1], c = chain[first + 2], d = chain[first + 3];
    EXPECT_NEAR(std::hypot(a.y + 3 * (b.y + c.y) + d.y, a.x + 3 * (b.x + c.x) + d.x) / 8, 100,
                0.06);
    // A circle's tangent is at right angles to its radius.
    EXPECT_NEAR(((b.y - a.y) * a.y + (b.x - a.x) * a.x) / std::hypot(b.y - a.y, b.x - a.x), 0, 0.2);
    EXPECT_NEAR(((c.y - d.y) * d.y + (c.x - d.x) * d.x) / std::hypot(c.y - d.y, c.x - d.x), 0, 0.2);
  }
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
