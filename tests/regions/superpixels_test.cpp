#include <damascene/outlines.hpp>

#include "tests/regions/pictures.hpp"

namespace damascene::test {
namespace {

Labels superpixels(Context& context, const Hierarchy& hierarchy, Index count) {
  Labels labels(hierarchy.leaves().shape());
  const Index found = find_superpixels(context, hierarchy, count, labels);
  EXPECT_EQ(found, std::ranges::max(values_of(labels)));
  return labels;
}

ON_BOTH_BACKENDS(Superpixels);

TEST_P(Superpixels, AreConnectedAndAsManyAsAskedForOnOddSizes) {
  unsigned seed = 0;
  for (const auto& [height, width, count] : {Shape<3>{61, 97, 40},
                                             {97, 61, 7},
                                             {1, 200, 9},
                                             {150, 3, 10},
                                             {9, 9, 1},
                                             {1, 1, 5},
                                             {4, 5, 1000}}) {
    const Hierarchy hierarchy =
        hierarchy_of(random_array(Shape<3>{1, height, width}, ++seed, 0, 0.4));
    const Labels labels = superpixels(context(), hierarchy, count);
    EXPECT_EQ(std::ranges::max(values_of(labels)), std::min(count, height * width)) << seed;
    EXPECT_EQ(max_difference(labels, connected_pieces(labels)), 0) << seed;
    Context again({.backend = GetParam(), .threads = 1});
    EXPECT_EQ(max_difference(labels, superpixels(again, hierarchy, count)), 0) << seed;
  }
}

TEST_P(Superpixels, FollowARingAndStayAlikeInSize) {
  const Hierarchy hierarchy = hierarchy_of(relief_of({90, 120}, [](Index y, Index x) {
    return 0.6 * std::exp(-std::pow(std::hypot(y - 44, x - 57) - 31.5, 2) / 4);
  }));
  const Labels labels = superpixels(context(), hierarchy, 50);
  EXPECT_TRUE(is_nested(labels, cut(hierarchy, {.max_regions = 2})));
  for (const RegionStatistics& region : measure_regions(labels))
    EXPECT_THAT(region.pixels, testing::AllOf(testing::Gt(216 / 2), testing::Lt(216 * 2)));
}

TEST_P(Superpixels, DivideOnlyWhatAMaskKeeps) {
  const Array<std::uint8_t, 2> mask({60, 80});
  const auto relief = random_array(Shape<3>{1, 60, 80}, 1, 0, 0.1);
  EXPECT_EQ(count_nonzero(values_of(
                superpixels(context(), build_masked_hierarchy(context(), relief, mask), 9))),
            0);
  for (Index y = 0; y < 60; ++y) std::fill_n(&mask(y, 0), y + 10, 1);
  const Labels labels = superpixels(context(), build_masked_hierarchy(context(), relief, mask), 50);
  EXPECT_NEAR(std::ranges::max(values_of(labels)), 50, 10);
  for (Index i = 0; i < labels.size(); ++i) ASSERT_EQ(labels.data()[i] != 0, mask.data()[i] != 0);
  EXPECT_ERROR(InvalidArgument, "count is 0", superpixels(context(), hierarchy_of(relief), 0));
}

}  // namespace
}  // namespace damascene::test
