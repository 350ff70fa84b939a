#include <damascene/contours.hpp>
#include <damascene/detector.hpp>

#include "tests/regions/pictures.hpp"

namespace damascene::test {
namespace {

ON_BOTH_BACKENDS(Edges);

constexpr Shape<2> edge_map_size{71, 93};

Hierarchy closed(Backend backend, const Array<float, 3>& edges) {
  Hierarchy hierarchy;
  Detector({}, Context(backend)).detect_from_edges(edges[0], {.hierarchy = &hierarchy});
  return hierarchy;
}

double from_ring(Index y, Index x) {
  return std::hypot(y - 35, x - 45) - 22;
}

TEST_P(Edges, ARingOfAnyWidthGivesTwoRegions) {
  for (const double width : {1, 4, 9, 17}) {
    for (const double ground : {0.0, 0.2}) {
      const Hierarchy hierarchy =
          closed(GetParam(), relief_of(edge_map_size, [&](Index y, Index x) {
                   return std::abs(from_ring(y, x)) < width / 2 ? 1 : ground;
                 }));
      const Labels labels = cut(hierarchy, {});
      EXPECT_GT(hierarchy.heights().back(), width > 1 ? 0.5 : 0.3) << width;
      const auto misplaced = relief_of(edge_map_size, [&](Index y, Index x) {
        return std::abs(from_ring(y, x)) > 2.5 && labels(y, x) != (from_ring(y, x) < 0 ? 2 : 1);
      });
      EXPECT_EQ(count_nonzero(values_of(misplaced)), 0) << width;
    }
  }
}

TEST_P(Edges, ClosesAGapOnAnOddSize) {
  const Hierarchy hierarchy =
      closed(GetParam(), relief_of(edge_map_size, [](Index y, Index x) {
               return std::abs(from_ring(y, x)) < 2 && (x < 45 || std::abs(y - 35) > 3);
             }));
  EXPECT_EQ(std::ranges::max(values_of(cut(hierarchy, {.threshold = 0.2F}))), 2);
}

TEST_P(Edges, AConstantOrTinyMapGivesOneRegion) {
  for (const Shape<2> shape : {edge_map_size, Shape<2>{1, 1}, Shape<2>{1, 9}}) {
    for (const double value : {0.0, 0.37, 1.0})
      EXPECT_EQ(
          closed(GetParam(), relief_of(shape, [&](Index, Index) { return value; })).leaf_count(),
          1);
  }
}

TEST_P(Edges, TheUcmLiesOnTheEdgesOwnPixels) {
  const Array<float, 2> ucm(edge_map_size);
  draw_ucm(closed(GetParam(), relief_of(edge_map_size,
                                        [](Index y, Index x) {
                                          return std::abs(x - 40) < 3 || std::abs(y - 30) < 3;
                                        })),
           ucm);
  EXPECT_GT(ucm(10, 40), 0.5);
  EXPECT_GT(ucm(30, 70), 0.5);
}

TEST_P(Edges, FindsTheDirectionAndTheRidge) {
  const auto oriented = output(Shape<3>{8, edge_map_size[0], edge_map_size[1]});
  const auto ridges = output(edge_map_size);
  const auto falling =
      relief_of(edge_map_size, [](Index y, Index x) { return std::abs(x - y) < 4; });
  orient_edges(context(), put(falling[0]), oriented, ridges);
  EXPECT_GT(get(oriented)(2, 30, 30), 2 * get(oriented)(6, 30, 30));
  EXPECT_GT(get(ridges)(30, 30), 0.9);
  EXPECT_EQ(count_nonzero(values_of(get(ridges)[30])), 1);
  falling(0, 5, 5) = NAN;
  EXPECT_ERROR(InvalidArgument, "[0, 1]",
               orient_edges(context(), put(falling[0]), oriented, ridges));
}

TEST_P(Edges, APhotographsHierarchyIsThatOfItsOrientedMap) {
  const Array<float, 3> gpb({8, edge_map_size[0], edge_map_size[1]});
  Hierarchy hierarchy;
  Detector({load_model("reference")}, Context(GetParam()))
      .detect(synthetic_photo(edge_map_size[0], edge_map_size[1]),
              {.oriented = gpb, .hierarchy = &hierarchy});
  EXPECT_GT(hierarchy.heights().back(), 0.5);
  EXPECT_EQ(hierarchy.heights(), hierarchy_of(gpb).heights());
}

}  // namespace
}  // namespace damascene::test
