#include "regions/outlines.hpp"

#include "tests/regions/pictures.hpp"

namespace damascene::test {
namespace {

using detail::Corner;

Index area_of(const std::vector<Corner>& ring) {
  Index twice = 0;
  for (std::size_t i = 1; i < ring.size(); ++i)
    twice += ring[i - 1].x * ring[i].y - ring[i].x * ring[i - 1].y;
  return twice / 2;
}

TEST(Outlines, KeepOnlyCornersAndJunctions) {
  const std::int32_t labels[] = {1, 1, 1, 2, 3, 3};
  const auto polygons = detail::trace_polygons({labels, {2, 3}});
  ASSERT_EQ(polygons.size(), 3);
  EXPECT_TRUE(polygons[0].rings.at(0) ==
              (std::vector<Corner>{{0, 3}, {1, 3}, {1, 1}, {1, 0}, {0, 0}, {0, 3}}));
}

TEST(Outlines, AreSimpleRingsThatHoldEachPiecesPixels) {
  std::size_t holes = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    const auto labels =
        random_array<std::int32_t>(Shape<2>{1 + seed % 13, 1 + seed}, seed, 0, 1.3 + seed % 3);
    const std::vector<double> pieces = values_of(connected_pieces(labels));
    const auto polygons = detail::trace_polygons(labels);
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

}  // namespace
}  // namespace damascene::test
