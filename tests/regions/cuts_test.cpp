#include "tests/regions/pictures.hpp"

namespace damascene::test {
namespace {

using testing::ElementsAre;

/// Returns the columns of the first row at which the label changes.
std::vector<Index> changes(const Labels& labels) {
  std::vector<Index> columns;
  for (Index x = 1; x < labels.shape(1); ++x) {
    if (labels(0, x) != labels(0, x - 1)) columns.push_back(x);
  }
  return columns;
}

Hierarchy four_rooms() {
  return hierarchy_of(walls({{5, 0.3F}, {12, 0.1F}, {20, 0.2F}}));
}

TEST(Cut, KeepsTheWallsAboveTheThreshold) {
  const Hierarchy hierarchy = four_rooms();
  EXPECT_THAT(changes(cut(hierarchy, {})), ElementsAre(5, 12, 20));
  EXPECT_THAT(changes(cut(hierarchy, {.threshold = hierarchy.heights()[4]})), ElementsAre(5, 20));
  EXPECT_THAT(changes(cut(hierarchy, {.threshold = 1})), ElementsAre());
  EXPECT_THAT(changes(cut(hierarchy, {.max_regions = 2})), ElementsAre(5));
  EXPECT_THAT(changes(cut(hierarchy, {.max_regions = 99})), ElementsAre(5, 12, 20));
}

TEST(Cut, GivesASmallRegionAwayAcrossItsWeakerWall) {
  const Hierarchy hierarchy = hierarchy_of(walls({{10, 0.3F}, {13, 0.4F}, {22, 0.1F}}));
  EXPECT_THAT(changes(cut(hierarchy, {.min_area = 18})), ElementsAre(10, 13, 22));
  EXPECT_THAT(changes(cut(hierarchy, {.min_area = 19})), ElementsAre(13, 22));
  EXPECT_THAT(changes(cut(hierarchy, {.min_area = 1000})), ElementsAre());
}

TEST(Cut, GivesAsManyConnectedNestedLargeRegionsAsAsked) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const Hierarchy hierarchy = hierarchy_of(random_array(Shape<3>{8, 50, 61}, seed, 0, 0.4));
    const Index min_area = Index{6} * seed;
    Labels finer = cut(hierarchy, {.min_area = min_area});
    for (const Index count : {12, 7, 2, 1}) {
      Labels labels = cut(hierarchy, {.max_regions = count, .min_area = min_area});
      const std::vector<double> values = values_of(labels);
      EXPECT_EQ(std::ranges::max(values), count);
      EXPECT_EQ(values, values_of(connected_pieces(labels)));
      EXPECT_TRUE(is_nested(finer, labels));
      for (Index label = 1; label <= count; ++label)
        EXPECT_GE(std::ranges::count(values, label), min_area);
      finer = std::move(labels);
    }
  }
}

TEST(Cut, GivesTheSameRegionsFromSubtreesAsFromCracks) {
  const Hierarchy hierarchy = hierarchy_of(random_array(Shape<3>{8, 50, 61}, 9, 0, 0.4));
  const std::vector<double> leaves = values_of(hierarchy.leaves());
  for (Index leaf = 0; leaf < hierarchy.leaf_count(); ++leaf)
    ASSERT_GE(std::ranges::count(leaves, leaf), 2);
  // A least area takes the way over the cracks, and this one removes nothing.
  const float middle = hierarchy.heights()[hierarchy.leaf_count() * 3 / 2];
  for (const auto& [threshold, regions] : {std::pair{0.0F, 0}, {middle, 0}, {middle, 9}, {0.0F, 1}})
    EXPECT_EQ(values_of(cut(hierarchy, {threshold, regions})),
              values_of(cut(hierarchy, {threshold, regions, 2})));
}

TEST(Cut, RefusesBadArguments) {
  const Labels labels({6, 30});
  EXPECT_ERROR(InvalidArgument, "threshold",
               cut_hierarchy(four_rooms(), labels, {.threshold = NAN}));
  EXPECT_ERROR(InvalidArgument, "negative", cut_hierarchy(four_rooms(), labels, {.min_area = -1}));
  EXPECT_ERROR(InvalidArgument, "6x30", cut_hierarchy(four_rooms(), Labels({30, 6})));
  EXPECT_ERROR(InvalidArgument, "no seed", spread_seeds(four_rooms(), labels, labels));
}

TEST(Seeds, MeetAtTheStrongestWallBetweenThem) {
  const Labels labels({6, 30});
  labels(3, 7) = 9;
  labels(1, 28) = 4;
  spread_seeds(four_rooms(), labels, labels);
  EXPECT_THAT(changes(labels), ElementsAre(20));
  EXPECT_EQ(labels(5, 0), 9);
  EXPECT_EQ(labels(5, 29), 4);
}

TEST(Seeds, ShareARegionThatHoldsTwo) {
  const Labels labels({6, 30});
  labels(0, 12) = 1;
  labels(0, 19) = 2;
  spread_seeds(four_rooms(), labels, labels);
  EXPECT_THAT(changes(labels), ElementsAre(16));
}

TEST(Seeds, KeepTheirLabelsAndGrowIntoOnePieceEach) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    const Hierarchy hierarchy = hierarchy_of(random_array(Shape<3>{8, 30, 41}, seed));
    const auto places = random_array<Index>(Shape<1>{2 + 9 * seed}, seed, 0, 30 * 41);
    const Labels seeds({30, 41});
    for (const double place : values_of(places))
      seeds.data()[static_cast<Index>(place)] = static_cast<std::int32_t>(place) + 1;
    const Labels labels({30, 41});
    spread_seeds(hierarchy, seeds, labels);
    for (const double place : values_of(places))
      EXPECT_EQ(labels.data()[static_cast<Index>(place)], place + 1);
    EXPECT_EQ(count_nonzero(values_of(labels)), labels.size());
    EXPECT_EQ(std::ranges::max(values_of(connected_pieces(labels))),
              count_nonzero(values_of(seeds)));
  }
}

}  // namespace
}  // namespace damascene::test
