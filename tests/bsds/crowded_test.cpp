// Among many cells, the searches for the matching of least cost cross the whole image.
#include <atomic>
#include <cmath>
#include <thread>

#include "bsds/boundaries.hpp"
#include "bsds/matcher.hpp"
#include "bsds/pair_counter.hpp"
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

TEST(CrowdedLines, TheCounterFindsAsManyPairsAsTheMatcherWhileDetectionsComeAndGo) {
  std::mt19937 random(5);
  for (const double radius : {0.0, 1.0, 2.3, 4.337, 70.0}) {
    const auto truth = random_array<std::uint8_t>(Shape<2>{13, 67}, random(), 0, 1.3);
    bsds::Matcher matcher(truth, radius);
    bsds::PairCounter counter(truth, radius);
    std::vector<bool> is_present(truth.size());
    Index pairs = 0;
    for (int change = 0; change < 12; ++change) {
      std::vector<Index> removed, added;
      for (Index pixel = 0; pixel < truth.size(); ++pixel) {
        if (random() % 16 != 0) continue;
        (is_present[pixel] ? removed : added).push_back(pixel);
        is_present[pixel].flip();
      }
      matcher.replace(removed, added);
      counter.replace(removed, added);
      pairs = 0;
      matcher.for_each_pair([&](Index /*detected*/, Index /*truth*/) { ++pairs; });
      ASSERT_EQ(std::ssize(counter.paired_detections()), pairs) << radius << ' ' << change;
    }
    EXPECT_GT(pairs, 20);
  }
}

TEST(CrowdedLines, GetThePairsOfTheMatchingOfLeastCost) {
  constexpr double radius = 7;
  const auto cells = cells_of(400, 2);
  bsds::GroundTruth truth(1);
  truth[0].boundaries = outline_of(cells_of(400, 3));
  const std::vector<bsds::MapChange> maps = bsds::outline_maps({&cells, 1}, true);
  ASSERT_FALSE(bsds::Matcher(truth[0].boundaries, radius).replace({}, maps[0].added, 1 << 20));

  const auto pairs = bsds::match_boundaries(outline_of(cells), truth[0].boundaries, radius);
  const bsds::BoundaryCounts counts = bsds::count_pairs(maps, truth, radius, 1)[0];
  EXPECT_EQ(counts.paired_truth, std::ssize(pairs));
  EXPECT_EQ(counts.paired_detections, std::ssize(pairs));
}

TEST(CrowdedLines, AnInterruptionEndsTheMatching) {
  const auto map = outline_of(cells_of(48, 2));
  const detail::Interruptible interruptible([] { throw std::domain_error("stop"); });
  // A check is due ten times a second.
  std::this_thread::sleep_for(std::chrono::milliseconds(110));
  EXPECT_THROW(bsds::match_boundaries(map, map, 3), std::domain_error);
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
