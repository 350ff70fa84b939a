#include <damascene/outlines.hpp>

#include "tests/regions/pictures.hpp"

namespace damascene::test {
namespace {

Index area_of(const std::vector<Corner>& ring) {
  Index twice = 0;
  for (std::size_t i = 1; i < ring.size(); ++i)
    twice += ring[i - 1].x * ring[i].y - ring[i].x * ring[i - 1].y;
  return twice / 2;
}

TEST(Outlines, KeepOnlyCornersAndJunctions) {
  const std::int32_t labels[] = {1, 1, 1, 2, 3, 3};
  const auto polygons = trace_polygons({labels, {2, 3}});
  ASSERT_EQ(polygons.size(), 3);
  EXPECT_TRUE(polygons[0].rings.at(0) ==
              (std::vector<Corner>{{0, 3}, {1, 3}, {1, 1}, {1, 0}, {0, 0}, {0, 3}}));
}

TEST(Outlines, AreSimplifiedToADiagonalThatSparesAnIsland) {
  const Labels labels({20, 20});
  for (Index i = 0; i < labels.size(); ++i) labels.data()[i] = i / 20 + i % 20 < 19 ? 1 : 2;
  EXPECT_EQ(trace_borders(labels).at(0).corners.size(), 39);
  const BorderLine line = trace_borders(labels, {}, 1).at(0);
  EXPECT_TRUE(line.corners == (std::vector<Corner>{{19, 0}, {0, 19}}));
  EXPECT_EQ(std::pair(line.left, line.right), std::pair(1, 2));
  EXPECT_EQ(trace_polygons(labels, 1).at(0).rings.at(0).size(), 4);

  // A straight line from (10, 0) to (0, 10) would pass on the wrong side of the island.
  for (Index i = 0; i < labels.size(); ++i) labels.data()[i] = i / 20 < 10 && i % 20 < 10 ? 1 : 2;
  labels(7, 7) = 3;
  const auto polygons = trace_polygons(labels, 100);
  EXPECT_EQ(area_of(polygons.at(0).rings.at(0)), 100);
  EXPECT_EQ(polygons.at(2).rings.at(0).size(), 4);
  EXPECT_ERROR(InvalidArgument, "tolerance is -1", trace_polygons(labels, -1));
}

TEST(Outlines, OfBordersAndTheGraphCarryTheHierarchysHeights) {
  const Hierarchy hierarchy = hierarchy_of(walls({{10, 0.2F}, {20, 0.4F}}));
  const Labels labels = cut(hierarchy, {});
  const std::vector<BorderLine> lines = trace_borders(labels, hierarchy);
  const std::vector<Adjacency> graph = adjacent_regions(labels, hierarchy);
  ASSERT_EQ(std::pair(lines.size(), graph.size()), std::pair(2UL, 2UL));
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(graph[i].labels, (std::array{i + 1, i + 2}));
    EXPECT_EQ(graph[i].length, 6);
    EXPECT_EQ(graph[i].strength, hierarchy.heights()[3 + i]);
    EXPECT_EQ(lines[i].strength, hierarchy.heights()[3 + i]);
  }
  EXPECT_ERROR(InvalidArgument, "labels has the shape",
               adjacent_regions(Labels({2, 2}), hierarchy));
}

TEST(Outlines, AreSimpleRingsThatHoldEachPiecesPixels) {
  std::size_t holes = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    const auto labels =
        random_array<std::int32_t>(Shape<2>{1 + seed % 13, 1 + seed}, seed, 1, 2.3 + seed % 3);
    const std::vector<double> pieces = values_of(connected_pieces(labels));
    const auto polygons = trace_polygons(labels);
    ASSERT_EQ(polygons.size(), std::ranges::max(pieces));
    for (std::size_t piece = 0; piece < polygons.size(); ++piece) {
      Index area = 0;
      for (const std::vector<Corner>& ring : polygons[piece].rings) {
        EXPECT_EQ(area_of(ring) > 0, area == 0);
        area += area_of(ring);
        for (const Corner corner : ring)
          EXPECT_EQ(std::ranges::count(ring, corner), corner == ring[0] ? 2 : 1);
      }
      EXPECT_EQ(area, std::ranges::count(pieces, piece + 1));
      holes += polygons[piece].rings.size() - 1;
    }
  }
  EXPECT_GT(holes, 20);
}

TEST(Outlines, LeaveOutMaskedPixelsAndRefuseAnEmptyMap) {
  const std::int32_t labels[] = {0, -7, 0};
  const auto polygons = trace_polygons({labels, {1, 3}});
  ASSERT_EQ(polygons.size(), 1);
  EXPECT_EQ(polygons[0].label, -7);
  EXPECT_ERROR(InvalidArgument, "labels must lie in host memory", trace_polygons({}));
}

TEST(RegionStatistics, AreThoseOfEachLabelsPixels) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    // The view skips every second column, so that it has strides.
    const auto wide = random_array<std::int32_t>(Shape<2>{3 + seed, 14}, seed, -3, 9);
    const View<const std::int32_t, 2> labels(wide.data(), {3 + seed, 7}, {14, 2});
    const auto image = random_array(Shape<3>{3 + seed, 7, 5}, seed);
    std::map<std::int32_t, std::vector<std::array<Index, 2>>> pixels;
    for (Index i = 0; i < labels.size(); ++i)
      pixels[labels(i / 7, i % 7)].push_back({i / 7, i % 7});
    pixels.erase(0);

    const auto regions = measure_regions(labels, image);
    ASSERT_EQ(regions.size(), pixels.size());
    EXPECT_TRUE(std::ranges::is_sorted(regions, {}, &RegionStatistics::label));
    for (const auto& [label, count, box, centroid, mean] : regions) {
      const auto& own = pixels.at(label);
      const auto [left, right] = std::ranges::minmax(own, {}, [](auto at) { return at[1]; });
      EXPECT_EQ(count, own.size());
      EXPECT_EQ(std::tie(box.y, box.x), std::tie(own.front()[0], left[1]));
      EXPECT_EQ(std::pair(box.y + box.height, box.x + box.width),
                std::pair(own.back()[0] + 1, right[1] + 1));
      std::vector<double> expected(3);
      for (const auto& [y, x] : own) {
        expected[0] += static_cast<double>(y) / count;
        expected[1] += static_cast<double>(x) / count;
        expected[2] += static_cast<double>(image(y, x, 4)) / count;
      }
      EXPECT_LE(max_difference({centroid[0], centroid[1], mean.at(4)}, expected), 1e-12);
    }
    EXPECT_THAT(measure_regions(labels).front().mean, testing::IsEmpty());
    EXPECT_ERROR(InvalidArgument, "image has the shape", measure_regions(wide, image));
  }
}

}  // namespace
}  // namespace damascene::test
