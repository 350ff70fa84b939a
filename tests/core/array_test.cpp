#include "core/fill.hpp"
#include "core/stage_timer.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

TEST(View, SlicesAndCropsAddressTheSameElements) {
  const auto array = random_array(Shape<3>{3, 5, 7}, 1);
  EXPECT_EQ(&array[2](4, 6), array.data() + array.size() - 1);
  const View<float, 3> part = array.crop({1, 2, 3, 4});
  EXPECT_EQ(part.shape(), (Shape<3>{3, 3, 4}));
  EXPECT_EQ(&part(1, 2, 3), &array(1, 3, 5));
  EXPECT_FALSE(part.is_contiguous());
  EXPECT_TRUE(array.slice(0, 1, 2).is_contiguous());
}

TEST(Array, RefusesImpossibleShapes) {
  EXPECT_ERROR(InvalidArgument, "-1x4", Array<float, 2>({-1, 4}));
  EXPECT_ERROR(InvalidArgument, "no array", Array<float, 2>({Index{1} << 40, Index{1} << 40}));
}

TEST(Mirror, RepeatsTheEdgeSampleAsOftenAsNeeded) {
  std::vector<Index> folded;
  for (Index index = -7; index < 8; ++index) folded.push_back(detail::mirror(index, 3));
  EXPECT_THAT(folded, testing::ElementsAre(0, 0, 1, 2, 2, 1, 0, 0, 1, 2, 2, 1, 0, 0, 1));
  EXPECT_EQ(detail::mirror(-30, 1), 0);
}

TEST(ParallelFor, RethrowsOnTheCallingThread) {
  EXPECT_ERROR(Error, "seven", detail::parallel_for(4, 20, [](Index index) {
                 if (index == 7) throw Error("seven");
               }));
}

ON_BOTH_BACKENDS(Arrays);

TEST_P(Arrays, CopyHonoursStridesOnBothSides) {
  const auto source = random_array(Shape<4>{2, 3, 9, 11}, 2);
  const Rect rect{2, 3, 5, 6};
  const auto there = output(Shape<4>{2, 3, 9, 11});
  const auto moved = output(Shape<4>{2, 3, 8, 8});
  const Array<float, 4> back({2, 3, 7, 9});
  copy(context(), source.crop(rect), there.crop(rect));
  copy(context(), there.crop(rect), moved.crop({1, 1, 5, 6}));
  copy(context(), moved.crop({1, 1, 5, 6}), back.crop({2, 0, 5, 6}));
  EXPECT_EQ(max_difference(back.crop({2, 0, 5, 6}), source.crop(rect)), 0);
  EXPECT_EQ(count_nonzero(values_of(back)), source.crop(rect).size());
}

TEST_P(Arrays, CopyTakesNegativeStrides) {
  const std::uint8_t bytes[] = {1, 2, 3, 4, 5};
  EXPECT_THAT(values_of(get(put(View<const std::uint8_t, 1>(bytes + 4, {5}, {-1})))),
              testing::ElementsAre(5, 4, 3, 2, 1));
}

TEST_P(Arrays, CopyNamesAShapeThatDiffers) {
  EXPECT_ERROR(InvalidArgument, "3x2",
               copy(context(), output(Shape<2>{2, 3}), output(Shape<2>{3, 2})));
}

TEST_P(Arrays, ForEachCoversOddExtentsExactly) {
  for (const Shape<3> shape :
       {Shape<3>{1, 1, 1}, {3, 61, 97}, {2, 1, 1001}, {1, 70001, 3}, {5, 7, 24}}) {
    const auto array = detail::zeros<float, 3>(context(), {shape[0], shape[1] + 1, shape[2] + 1});
    const View<float, 3> part = array.crop({0, 1, shape[1], shape[2]});
    detail::fill(context(), part, 2);
    EXPECT_THAT(values_of(get(part)), testing::Each(2));
    EXPECT_EQ(count_nonzero(values_of(get(array))), part.size());
  }
}

TEST_P(Arrays, TooMuchMemoryIsAnErrorThatTheContextSurvives) {
  EXPECT_ERROR(OutOfMemory, "1125899906842624 bytes", Array<char, 1>(context(), {Index{1} << 50}));
  EXPECT_EQ(detail::executor_of(context()).used_bytes(), 0);
  EXPECT_THAT(values_of(get(detail::zeros<float, 1>(context(), {3}))),
              testing::ElementsAre(0, 0, 0));
}

TEST_P(Arrays, KeepTheBudgetWithWhatThePoolHolds) {
  constexpr Index budget = Index{64} << 20;
  Context tight({.backend = GetParam(), .memory_budget = budget});
  for (const Index fraction : {2, 3, 5, 7, 1, 4, 1}) {
    const Array<char, 1> block(tight, {budget / fraction});
    EXPECT_LE(detail::executor_of(tight).held_bytes(), budget);
    EXPECT_ERROR(OutOfMemory, "budget of 68 MB",
                 Array<char, 1>(tight, {budget - block.size() + 1}));
  }
}

TEST_P(Arrays, ForEachCoversMoreThanOneLaunch) {
  const auto array = detail::zeros<float, 3>(context(), {3, 1201, 2501});
  detail::fill(context(), array, 2);
  const auto filled = get(array);
  EXPECT_EQ(std::count(filled.data(), filled.data() + filled.size(), 2), filled.size());
}

TEST_P(Arrays, CountTowardsThePeakAndMayOutliveTheirContext) {
  Array<float, 1> survivor;
  Context brief(GetParam());
  survivor = {brief, {100}};
  { const Array<float, 1> passing(brief, {1000}); }
  EXPECT_EQ(detail::executor_of(brief).used_bytes(), 400);
  EXPECT_EQ(detail::executor_of(brief).peak_bytes(), 4400);
}

TEST_P(Arrays, TimerAddsUpVisitsToOneStage) {
  detail::StageTimer timer(context());
  for (const char* stage : {"first", "second", "first"}) timer.begin(stage);
  timer.end();
  EXPECT_THAT(timer.totals(), testing::ElementsAre(testing::Key("first"), testing::Key("second")));
}

}  // namespace
}  // namespace damascene::test
