#include "spectral/global_cue.hpp"

#include "tests/support/workspace.hpp"

namespace damascene::test {
namespace {

TEST(SpectralLayout, TakesTheLeastFactorThatFits) {
  const auto reduction = [](Index height, Index width) {
    return detail::SpectralLayout({height, width}, {.max_pixels = 500'000}).reduction;
  };
  EXPECT_EQ(reduction(500, 1000), 1);
  EXPECT_EQ(reduction(501, 1000), 2);
  EXPECT_EQ(reduction(4000, 6000), 7);
  EXPECT_EQ(reduction(1001, 2000), 3);
}

TEST(SpectralLayout, ShortensAStripWhoseEigenvaluesFloatsCannotResolve) {
  const auto problem = [](Index height, Index width) {
    return detail::SpectralLayout({height, width}, {.max_pixels = 500'000}).problem_size();
  };
  EXPECT_EQ(problem(2, 8192), (Shape<2>{2, 8192}));
  EXPECT_EQ(problem(1, 1'000'001), (Shape<2>{1, 1024}));
  EXPECT_EQ(problem(80'000, 2), (Shape<2>{1013, 1}));
}

TEST(SpectralLayout, WindowsShareEachPixelOutExactly) {
  std::mt19937 generator(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Index window = 32 + generator() % 200;
    const Index length = 1 + generator() % 900;
    std::vector<double> fractions(length);
    for (const detail::Span& span : detail::SpectralLayout({length, 1}, {.window = window}).rows) {
      ASSERT_EQ(span.length, std::min(window, length));
      for (Index i = 0; i < span.length; ++i) fractions.at(span.first + i) += span.fade.at(i);
    }
    ASSERT_THAT(fractions, testing::Each(testing::DoubleNear(1, 1e-5)))
        << window << " in " << length;
  }
}

ON_EVERY_THREAD_COUNT(GlobalCue);

TEST_P(GlobalCue, TakesNoMoreMemoryThanItSays) {
  const Shape<2> size{120, 150};
  const auto contours = random_array(size, 1, -4, 1);
  std::replace_if(
      contours.data(), contours.data() + contours.size(), [](float value) { return value < 0; }, 0);
  for (const detail::SpectralOptions& options :
       {detail::SpectralOptions{17, 0.05, 100'000}, {3, 0.05, 2000}, {40, 0.05, 100'000, 80}}) {
    SCOPED_TRACE(options.eigenvectors);
    Context context = open();
    detail::StageTimer timer(context);
    const auto held = upload(context, contours);
    const auto sum = detail::zeros<float, 3>(context, {8, size[0], size[1]});
    // After pooling, these random contours separate nearly every pixel from its neighbours.
    const auto density = options.max_pixels == 2000 ? detail::ContourDensity::densest
                                                    : detail::ContourDensity::as_in_photographs;
    expect_workspace(context, detail::spb_of_contours_bytes(context, size, options, density, 0),
                     0.6,
                     [&] { detail::add_spb_of_contours(context, timer, held, options, {sum}); });
  }
}

}  // namespace
}  // namespace damascene::test
