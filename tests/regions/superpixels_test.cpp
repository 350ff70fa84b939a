#include <functional>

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
  EXPECT_EQ(std::ranges::max(values_of(labels)), 50);
  for (Index i = 0; i < labels.size(); ++i) ASSERT_EQ(labels.data()[i] != 0, mask.data()[i] != 0);
  EXPECT_ERROR(InvalidArgument, "count is 0", superpixels(context(), hierarchy_of(relief), 0));
}

/// Returns the superpixels of a faint relief, within the pixels that `keeps(y, x)`.
template <class Keeps>
Labels superpixels_within(Context& context, Index count, const Keeps& keeps) {
  const Array<std::uint8_t, 2> mask({101, 131});
  for (Index i = 0; i < mask.size(); ++i) mask.data()[i] = keeps(i / 131, i % 131) ? 1 : 0;
  const auto relief = random_array(Shape<3>{1, 101, 131}, 1, 0, 0.1);
  Labels labels = superpixels(context, build_masked_hierarchy(context, relief, mask), count);
  std::vector<double> kept = values_of(labels);
  for (double& label : kept) label = label != 0 ? 1 : 0;
  EXPECT_EQ(kept, values_of(mask));
  // Each label is one piece, and the labels come in row order.
  const Labels pieces = connected_pieces(labels);
  std::map<std::int32_t, std::int32_t> numbers;
  for (Index i = 0; i < mask.size(); ++i) {
    if (mask.data()[i] == 0) continue;
    const auto next = static_cast<std::int32_t>(numbers.size()) + 1;
    kept[i] = numbers.try_emplace(pieces.data()[i], next).first->second;
  }
  EXPECT_EQ(kept, values_of(labels));
  return labels;
}

TEST_P(Superpixels, AreAsManyAsAskedForAndAlikeInSizeInAMaskOfAnyShape) {
  const auto from_centre = [](Index y, Index x) { return std::hypot(y - 50, x - 60); };
  const std::map<std::string, std::function<bool(Index, Index)>> shapes{
      {"disc", [&](Index y, Index x) { return from_centre(y, x) < 40; }},
      {"dot", [&](Index y, Index x) { return from_centre(y, x) < 14; }},
      {"ring", [&](Index y, Index x) { return std::abs(from_centre(y, x) - 44) < 3; }},
      {"diagonal", [](Index y, Index x) { return std::abs(y - x) < 3; }},
      {"comb", [](Index y, Index x) { return y < 4 || x % 9 < 2; }},
      {"sieve", [](Index y, Index x) { return y % 3 != 1 || x % 3 != 1; }}};
  for (const auto& [name, keeps] : shapes) {
    for (const Index count : {1, 2, 3, 7, 20, 50}) {
      SCOPED_TRACE(name + " " + std::to_string(count));
      const Labels labels = superpixels_within(context(), count, keeps);
      const std::vector<RegionStatistics> regions = measure_regions(labels);
      ASSERT_EQ(std::ssize(regions), count);
      const Index usual = count_nonzero(values_of(labels)) / count;
      for (const RegionStatistics& region : regions)
        EXPECT_THAT(region.pixels, testing::AllOf(testing::Gt(usual / 4), testing::Lt(usual * 4)));
    }
  }
}

TEST_P(Superpixels, GiveEachSeparatePieceOfAMaskAtLeastOne) {
  const auto twelve_squares = [](Index y, Index x) { return y % 34 > 20 && x % 33 > 20; };
  for (const Index count : {1, 5, 12, 13, 40}) {
    EXPECT_EQ(std::ranges::max(values_of(superpixels_within(context(), count, twelve_squares))),
              std::max<Index>(count, 12));
  }
  const auto five_pixels = [](Index y, Index x) { return y == 7 && x < 5; };
  EXPECT_EQ(std::ranges::max(values_of(superpixels_within(context(), 20, five_pixels))), 5);
}

}  // namespace
}  // namespace damascene::test
