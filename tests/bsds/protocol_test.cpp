// These tests check each step of the protocol against its definition or a worked example.
#include <cmath>

#include "bsds/guo_hall.hpp"
#include "bsds/summary.hpp"
#include "bsds/suppression.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using namespace bsds;

std::vector<Index> thinned_by_definition(const Array<std::uint8_t, 2>& map) {
  constexpr int dy[8] = {0, -1, -1, -1, 0, 1, 1, 1};
  constexpr int dx[8] = {1, 1, 0, -1, -1, -1, 0, 1};
  std::vector<Index> kept;
  for (int pass = 0, idle_passes = 0; idle_passes < 2; ++pass) {
    std::vector<Index> deleted;
    kept.clear();
    for (Index pixel = 0; pixel < map.size(); ++pixel) {
      if (map.data()[pixel] == 0) continue;
      const auto x = [&](int i) {
        const Index row = pixel / map.shape(1) + dy[i % 8];
        const Index column = pixel % map.shape(1) + dx[i % 8];
        return detail::within(row, map.shape(0)) && detail::within(column, map.shape(1)) &&
               map(row, column) != 0;
      };
      std::array<int, 3> counts{};
      for (int i = 0; i < 8; i += 2) {
        counts[0] += !x(i) && (x(i + 1) || x(i + 2));
        counts[1] += x(i) || x(i + 1);
        counts[2] += x(i + 1) || x(i + 2);
      }
      const int least = std::min(counts[1], counts[2]);
      const int side = pass % 2 * 4;
      const bool goes = counts[0] == 1 && (least == 2 || least == 3) &&
                        !(x(side) && (x(side + 1) || x(side + 2) || !x(side + 7)));
      (goes ? deleted : kept).push_back(pixel);
    }
    for (const Index pixel : deleted) map.data()[pixel] = 0;
    idle_passes = deleted.empty() ? idle_passes + 1 : 0;
  }
  return kept;
}

TEST(GuoHall, FollowsTheDefinitionAcrossWords) {
  unsigned seed = 0;
  for (const Shape<2> size : {Shape<2>{1, 1}, {1, 70}, {9, 64}, {30, 129}, {40, 3}}) {
    for (const double levels : {1.5, 3.0, 30.0}) {
      const auto map = random_array<std::uint8_t>(size, ++seed, 0, levels);
      BitMap bits(size);
      for (Index pixel = 0; pixel < map.size(); ++pixel) {
        if (map.data()[pixel] != 0) bits.set(pixel);
      }
      bits.thin();
      EXPECT_EQ(bits.without(BitMap(size)), thinned_by_definition(map))
          << size[0] << 'x' << size[1];
    }
  }
}

TEST(Thresholds, BreakEightBitTiesAsTheOfficialCodeDoes) {
  EXPECT_LT(85 / 255.0, even_thresholds(5)[1]);
  EXPECT_THAT(even_thresholds(1), testing::ElementsAre(0.5));
  EXPECT_NEAR(even_thresholds(99)[41], 0.42, 1e-15);
}

TEST(Summary, FollowsAWorkedExample) {
  // Together the two images have R = 0.8, 0.4 and P = 0.4, 0.8.
  const Scores scores = summarise({{"a", {{100, 100, 60, 100}, {20, 100, 10, 20}}},
                                   {"b", {{60, 100, 20, 100}, {60, 100, 70, 80}}}},
                                  {0.25, 0.75});
  EXPECT_NEAR(scores.curve[0].f, 0.64 / 1.2, 1e-12);
  EXPECT_NEAR(scores.ods.f, 0.6, 1e-4);  // The best F lies halfway between the thresholds.
  EXPECT_NEAR(scores.ods.threshold, 0.5, 0.003);
  EXPECT_DOUBLE_EQ(scores.ois.recall, 160 / 200.0);
  EXPECT_DOUBLE_EQ(scores.ois.precision, 130 / 180.0);
  EXPECT_NEAR(scores.ap, 41 * 0.6 / 100, 1e-12);
  EXPECT_NEAR(scores.r50, 0.7, 1e-12);
  EXPECT_DOUBLE_EQ(scores.images[0].best.f, 0.75);
  EXPECT_EQ(summarise({{"one point", {{1, 2, 1, 1}}}}, {0.5}).ap, 0);
}

Labels labels_of(std::initializer_list<std::int32_t> row) {
  Labels labels({1, std::ssize(row)});
  std::ranges::copy(row, labels.data());
  return labels;
}

TEST(Regions, FollowAWorkedExample) {
  GroundTruth truth;
  truth.push_back({{}, labels_of({0, 0, 1, 1})});
  std::vector<Labels> segmentations;
  segmentations.push_back(labels_of({0, 0, 0, 1}));
  segmentations.push_back(labels_of({0, 1, 2, 2}));
  const ImageRegionCounts counts = compare_segmentations(segmentations, truth);
  EXPECT_DOUBLE_EQ(counts.by_threshold[0].covered_area, 2 * (2 / 3.0) + 2 * 0.5);
  EXPECT_DOUBLE_EQ(counts.by_threshold[0].reverse_covering, (3 * (2 / 3.0) + 0.5) / 4);
  EXPECT_DOUBLE_EQ(counts.by_threshold[0].pri, 3 / 6.0);
  EXPECT_DOUBLE_EQ(counts.by_threshold[1].pri, 5 / 6.0);
  EXPECT_DOUBLE_EQ(counts.by_threshold[1].vi, 0.5);
  EXPECT_DOUBLE_EQ(counts.best_covered_area, 2 * (2 / 3.0) + 2);
}

/// Flood-fills the cells up to `threshold`. Pixels above it share a label, as in the official code.
Labels cut(View<const double, 2> ucm2, double threshold) {
  const Labels cells(ucm2.shape());
  for (Index start = 0; start < cells.size(); ++start) {
    for (std::vector<Shape<2>> stack{{start / cells.shape(1), start % cells.shape(1)}};
         !stack.empty();) {
      const auto [y, x] = stack.back();
      stack.pop_back();
      if (!detail::within(y, cells.shape(0)) || !detail::within(x, cells.shape(1)) ||
          cells(y, x) != 0 || ucm2(y, x) > threshold)
        continue;
      cells(y, x) = static_cast<std::int32_t>(start + 1);
      for (Index step = 0; step < 9; ++step) stack.push_back({y + step / 3 - 1, x + step % 3 - 1});
    }
  }
  Labels pixels({cells.shape(0) / 2, cells.shape(1) / 2});
  for (Index i = 0; i < pixels.size(); ++i)
    pixels.data()[i] = cells(i / pixels.shape(1) * 2 + 1, i % pixels.shape(1) * 2 + 1);
  return pixels;
}

TEST(Regions, OfAHierarchyAreThoseOfItsCuts) {
  const std::vector<double> thresholds = even_thresholds(19);
  for (unsigned seed = 0; seed < 5; ++seed) {
    const auto ucm2 = random_array<double>(Shape<2>{19, 27}, seed);
    GroundTruth truth;
    for (const unsigned annotator : {10, 20})
      truth.push_back({{}, random_array<std::int32_t>(Shape<2>{9, 13}, seed + annotator, 0, 4)});
    std::vector<Labels> cuts;
    cuts.reserve(thresholds.size());
    for (const double threshold : thresholds) cuts.push_back(cut(ucm2, threshold));
    const auto flat = [](const ImageRegionCounts& counts) {
      std::vector<double> values{counts.best_covered_area};
      for (const RegionCounts& one : counts.by_threshold)
        values.insert(values.end(), {one.covered_area, one.reverse_covering, one.pri, one.vi});
      return values;
    };
    EXPECT_LE(max_difference(flat(compare_hierarchy(ucm2, thresholds, truth)),
                             flat(compare_segmentations(cuts, truth))),
              1e-10);
  }
}

TEST(Suppression, KeepsTheMiddleOfAThickRidgeAndFadesTheBorder) {
  for (const auto& [dy, dx] : {std::pair{0.0, 1.0}, {1.0, 0.0}, {0.6, 0.8}, {-0.8, 0.6}}) {
    const auto across = [dy = dy, dx = dx](Index y, Index x) {
      return dy * static_cast<double>(y - 20) + dx * static_cast<double>(x - 20);
    };
    const Array<double, 2> ridge({41, 41});
    for (Index i = 0; i < ridge.size(); ++i)
      ridge.data()[i] = std::exp(-std::pow(across(i / 41, i % 41), 2) / 8);
    const auto thin = suppress_thick_edges(ridge, 1);
    EXPECT_NEAR(thin(20, 20), 0.94, 0.01);
    EXPECT_EQ(count_nonzero(values_of(thin[0])), 0);
    for (Index y = 8; y < 33; ++y) {
      for (Index x = 8; x < 33; ++x) {
        const double distance = std::abs(across(y, x));
        EXPECT_TRUE(thin(y, x) > 0.1 ? distance < 0.7 : distance > 0.4)
            << dy << ',' << dx << " at " << y << ',' << x;
      }
    }
    if (dy == 0) {
      EXPECT_NEAR(thin(2, 20), 0.4 * thin(20, 20), 1e-12);
    }
  }
}

}  // namespace
}  // namespace damascene::test
