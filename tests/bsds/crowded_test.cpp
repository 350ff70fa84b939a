// These tests count and draw the pairs of whole maps, such as those of crowded cells.
#include <atomic>
#include <cmath>
#include <thread>

#include "bsds/boundaries.hpp"
#include "bsds/guo_hall.hpp"
#include "bsds/suppression.hpp"
#include "core/interruption.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

/// Returns cells of about 12 pixels. The seed moves their centres by up to 2 pixels.
Array<std::int32_t, 2> cells_of(Index side, unsigned seed) {
  constexpr Index step = 12;
  const Index count = side / step + 3;
  const auto places = random_array(Shape<3>{count, count, 2}, 1, 0, step);
  const auto shifts = random_array(places.shape(), seed, -2, 2);
  Array<std::int32_t, 2> labels({side, side});
  for (Index pixel = 0; pixel < labels.size(); ++pixel) {
    const Index at[] = {pixel / side + step, pixel % side + step};
    std::pair<double, Index> nearest{INFINITY, 0};
    for (int i = 0; i < 9; ++i) {
      const Index cell[] = {at[0] / step + i / 3 - 1, at[1] / step + i % 3 - 1};
      const auto gap = [&](int axis) {
        return static_cast<float>(cell[axis] * step - at[axis]) + places(cell[0], cell[1], axis) +
               shifts(cell[0], cell[1], axis);
      };
      nearest = std::min(nearest, {std::hypot(gap(0), gap(1)), cell[0] * count + cell[1]});
    }
    labels.data()[pixel] = static_cast<std::int32_t>(nearest.second + 1);
  }
  return labels;
}

Array<std::uint8_t, 2> outline_of(const Array<std::int32_t, 2>& labels) {
  Array<std::uint8_t, 2> map(labels.shape());
  const std::vector<bsds::MapChange> maps = bsds::outline_maps({&labels, 1}, true);
  for (const Index pixel : maps[0].added) map.data()[pixel] = 1;
  return map;
}

/// Counts the pixels of a picture by their red, which tells matched, false and missed ones apart.
std::array<Index, 3> inks_of(const Array<std::uint8_t, 3>& picture) {
  std::array<Index, 256> counts{};
  for (Index at = 0; at < picture.size(); at += 3) ++counts[picture.data()[at]];
  return {counts[0], counts[213], counts[86]};
}

bsds::GroundTruth annotators_of(const Array<std::uint8_t, 2>& lines, Index copies = 1) {
  bsds::GroundTruth truth(copies);
  for (bsds::Annotation& annotation : truth) {
    annotation.boundaries = bsds::Lines(lines.shape());
    std::copy_n(lines.data(), lines.size(), annotation.boundaries.data());
  }
  return truth;
}

TEST(CrowdedLines, GetAsManyPairsAsByLeastCostAndAPictureOfThem) {
  const auto cells = cells_of(160, 2);
  const auto lines = outline_of(cells_of(160, 3));
  const std::vector<bsds::MapChange> maps = bsds::outline_maps({&cells, 1}, true);
  for (const double radius : {2.0, 4.3, 7.0}) {
    const Index pairs = std::ssize(bsds::match_boundaries(outline_of(cells), lines, radius));
    // An annotator and a copy take the same detections.
    for (const Index copies : {1, 2}) {
      const bsds::GroundTruth truth = annotators_of(lines, copies);
      const bsds::BoundaryCounts counts = bsds::count_pairs(maps, truth, radius, 2)[0];
      EXPECT_EQ(counts.paired_truth, copies * pairs);
      EXPECT_EQ(counts.paired_detections, pairs);
      const auto [matched, is_false, missed] = inks_of(bsds::draw_pairs(maps, truth, radius));
      EXPECT_EQ(matched, pairs);
      EXPECT_EQ(is_false, counts.detections - pairs);
      // A detection hides a missed pixel under it.
      EXPECT_LE(missed, counts.truth / copies - pairs);
      EXPECT_EQ(missed > 0, counts.truth / copies > pairs);
    }
  }
}

TEST(CrowdedLines, OneAnnotatorsCountsAreThoseOfTheMatcherAtEachThreshold) {
  const auto lines = outline_of(cells_of(96, 3));
  const auto maps =
      bsds::threshold_maps(random_array<double>(lines.shape(), 4), bsds::even_thresholds(30), true);
  const auto one = bsds::count_pairs(maps, annotators_of(lines), 5, 1);
  const auto two = bsds::count_pairs(maps, annotators_of(lines, 2), 5, 1);
  for (std::size_t map = 0; map < maps.size(); ++map) {
    EXPECT_GT(one[map].paired_truth, 0);
    EXPECT_EQ(2 * one[map].paired_truth, two[map].paired_truth);
    EXPECT_EQ(one[map].paired_detections, two[map].paired_detections);
  }
}

TEST(Pairs, AreTheMostEvenWhereTheProtocolsOutlierCostGivesOneUp) {
  // The last pair needs a shift of the whole line, which costs more than 100 radii.
  const Array<std::uint8_t, 2> detected({1, 301}), lines({1, 301});
  std::fill_n(detected.data(), 300, 1);
  std::fill_n(lines.data() + 1, 300, 1);
  std::vector<bsds::MapChange> maps(1);
  for (Index pixel = 0; pixel < 300; ++pixel) maps[0].added.push_back(pixel);
  EXPECT_EQ(bsds::match_boundaries(detected, lines, 2).size(), 299);
  EXPECT_EQ(bsds::count_pairs(maps, annotators_of(lines), 2, 1)[0].paired_truth, 300);
  EXPECT_EQ(bsds::count_pairs(maps, annotators_of(lines, 2), 2, 1)[0].paired_truth, 600);
}

TEST(Pairs, AreDrawnWithTheNearerOfTwoLinesAsMatched) {
  const Array<std::uint8_t, 2> lines({8, 20});
  std::fill_n(&lines(5, 0), 20, 1);
  std::vector<bsds::MapChange> maps(1);
  for (const Index y : {2, 6}) {
    for (Index x = 0; x < 20; ++x) maps[0].added.push_back(20 * y + x);
  }
  const Array<std::uint8_t, 3> picture = bsds::draw_pairs(maps, annotators_of(lines), 4);
  for (Index x = 0; x < 20; ++x) {
    EXPECT_EQ(picture(2, x, 0), 213);
    EXPECT_EQ(picture(6, x, 0), 0);
  }
}

TEST(CrowdedLines, AnInterruptionEndsEachStep) {
  const auto cells = cells_of(48, 2);
  const auto lines = outline_of(cells);
  const auto maps = bsds::outline_maps({&cells, 1}, true);
  const auto strengths = random_array<double>(lines.shape(), 1);
  bsds::BitMap bits(lines.shape());
  bits.set(0);
  const detail::Interruptible interruptible([] { throw std::domain_error("stop"); });
  // A check is due ten times a second.
  std::this_thread::sleep_for(std::chrono::milliseconds(110));
  EXPECT_THROW(bsds::match_boundaries(lines, lines, 3), std::domain_error);
  EXPECT_THROW(bsds::count_pairs(maps, annotators_of(lines), 3, 1), std::domain_error);
  EXPECT_THROW(bsds::count_pairs(maps, annotators_of(lines, 2), 3, 1), std::domain_error);
  EXPECT_THROW(bsds::draw_pairs(maps, annotators_of(lines), 3), std::domain_error);
  EXPECT_THROW(bsds::threshold_maps(strengths, {2.0}, false), std::domain_error);
  EXPECT_THROW(bsds::suppress_thick_edges(strengths, 1), std::domain_error);
  EXPECT_THROW(bits.thin(), std::domain_error);
}

TEST(CrowdedLines, AnInterruptionEndsTheTasksOfOtherThreads) {
  std::atomic<int> begun = 0;
  const detail::Interruptible interruptible([&] {
    if (begun > 0) throw std::domain_error("stop");
  });
  const auto endless = [&](Index /*task*/) {
    for (++begun;; std::this_thread::yield()) detail::Interruptible::poll();
  };
  EXPECT_THROW(detail::parallel_long_tasks(2, 9, endless), std::domain_error);
  EXPECT_LE(begun, 2);
}

}  // namespace
}  // namespace damascene::test
