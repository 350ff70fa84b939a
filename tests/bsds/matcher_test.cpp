#include "bsds/matcher.hpp"

#include <cmath>
#include <set>

#include <damascene/bsds.hpp>

#include "bsds/pair_counter.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using Mask = Array<std::uint8_t, 2>;

struct Outcome {
  Index cost = 0;
  Index pairs = 0;
  bool operator==(const Outcome&) const = default;
};

std::vector<Index> pixels_of(const Mask& mask) {
  std::vector<Index> pixels;
  for (Index pixel = 0; pixel < mask.size(); ++pixel) {
    if (mask.data()[pixel] != 0) pixels.push_back(pixel);
  }
  return pixels;
}

/// `Costs` computes the protocol's matching costs on a grid of the given width.
struct Costs {
  Index width;
  double radius;
  Index leftover = static_cast<Index>(std::ceil(100 * 100 * radius));

  double distance(Index a, Index b) const {
    return std::hypot(a / width - b / width, a % width - b % width);
  }
  Index pair(Index a, Index b) const { return std::lround(100 * distance(a, b)); }
};

/// Tries every subset of the true pixels for every detection.
Outcome brute_force(const Mask& detected, const Mask& truth, const Costs& costs) {
  const std::vector<Index> real = pixels_of(truth);
  constexpr Index impossible = Index{1} << 40;
  std::vector<Index> cheapest(std::size_t{1} << real.size(), impossible);
  cheapest[0] = std::ssize(real) * costs.leftover;
  for (const Index found : pixels_of(detected)) {
    for (std::size_t used = cheapest.size(); used-- > 0;) {
      for (std::size_t i = 0; i < real.size(); ++i) {
        if ((used >> i & 1) == 0 || costs.distance(found, real[i]) > costs.radius) continue;
        cheapest[used] = std::min(
            cheapest[used], cheapest[used ^ 1U << i] + costs.pair(found, real[i]) - costs.leftover);
      }
    }
  }
  const auto best = std::ranges::min_element(cheapest);
  return {*best, std::popcount(static_cast<unsigned>(best - cheapest.begin()))};
}

/// Returns the outcome of `pairs`, and checks that they form a matching.
Outcome outcome_of(const std::vector<bsds::PixelPair>& pairs, const Mask& detected,
                   const Mask& truth, const Costs& costs) {
  const std::vector<Index> all_detected = pixels_of(detected);
  const std::vector<Index> all_true = pixels_of(truth);
  std::set<Index> free_detected(all_detected.begin(), all_detected.end());
  std::set<Index> free_true(all_true.begin(), all_true.end());
  Outcome outcome{0, std::ssize(pairs)};
  for (const auto& [found, real] : pairs) {
    EXPECT_EQ(free_detected.erase(found) + free_true.erase(real), 2);
    EXPECT_LE(costs.distance(found, real), costs.radius);
    outcome.cost += costs.pair(found, real);
  }
  outcome.cost += std::ssize(free_true) * costs.leftover;
  return outcome;
}

Mask scattered(const Shape<2>& size, unsigned count, std::mt19937& random) {
  Mask mask(size);
  for (unsigned i = 0; i < count; ++i) mask.data()[random() % mask.size()] = 1;
  return mask;
}

/// Toggles up to `count` random pixels in one step.
template <class Matching>
auto toggle(Matching& matcher, const Mask& detected, unsigned count, std::mt19937& random) {
  std::vector<Index> removed, added;
  for (const Index pixel : pixels_of(scattered(detected.shape(), count, random)))
    ((detected.data()[pixel] ^= 1) != 0 ? added : removed).push_back(pixel);
  return matcher.replace(removed, added);
}

template <class Matching>
std::vector<bsds::PixelPair> pairs_of(const Matching& matcher) {
  std::vector<bsds::PixelPair> pairs;
  matcher.for_each_pair([&](Index found, Index real) { pairs.push_back({found, real}); });
  return pairs;
}

TEST(Matcher, AgreesWithBruteForce) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 400; ++trial) {
    const Shape<2> size{1 + static_cast<Index>(random() % 8),
                        1 + static_cast<Index>(random() % 12)};
    const Costs costs{size[1], std::array{0.5, 1.0, 1.5, 2.3, 4.337}[trial % 5]};
    const Mask truth = scattered(size, random() % 10, random);
    const Mask detected = scattered(size, random() % 14, random);
    ASSERT_EQ(
        outcome_of(bsds::match_boundaries(detected, truth, costs.radius), detected, truth, costs),
        brute_force(detected, truth, costs))
        << "trial " << trial;
  }
}

TEST(Matcher, AgreesWithBruteForceAsDetectionsComeAndGo) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 30; ++trial) {
    const Costs costs{7, 1.5 + trial % 3};
    const Mask truth = scattered({3, 7}, 9, random);
    const Mask detected({3, 7});
    bsds::Matcher matcher(truth, costs.radius, static_cast<int>(costs.leftover));
    for (int change = 0; change < 40; ++change) {
      toggle(matcher, detected, 1 + change % 6, random);
      ASSERT_EQ(outcome_of(pairs_of(matcher), detected, truth, costs),
                brute_force(detected, truth, costs));
    }
  }
}

TEST(Matcher, EndsAsWellAfterAnyHistoryOnLargeMaps) {
  std::mt19937 random(3);
  const Costs costs{90, 4.337};
  const Mask truth = scattered({60, 90}, 1500, random);
  const Mask detected({60, 90});
  bsds::Matcher matcher(truth, costs.radius, static_cast<int>(costs.leftover));
  for (int round = 0; round < 8; ++round) {
    toggle(matcher, detected, 500, random);
    ASSERT_EQ(
        outcome_of(pairs_of(matcher), detected, truth, costs),
        outcome_of(bsds::match_boundaries(detected, truth, costs.radius), detected, truth, costs));
  }
}

TEST(Matcher, AgreesWithBruteForceAcrossCellsAtLargeRadii) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 60; ++trial) {
    const Costs costs{70, std::array{9.5, 17.3, 1000.0}[trial % 3]};
    const Mask truth = scattered({40, 70}, 9, random);
    const Mask detected = scattered({40, 70}, random() % 20, random);
    ASSERT_EQ(
        outcome_of(bsds::match_boundaries(detected, truth, costs.radius), detected, truth, costs),
        brute_force(detected, truth, costs))
        << "trial " << trial;
  }
}

/// Returns the outcome of the cheapest matching, by Bellman and Ford's paths in the whole graph.
Outcome by_shortest_paths(const Mask& detected, const Mask& truth, const Costs& costs) {
  const std::vector<Index> found = pixels_of(detected), real = pixels_of(truth);
  // The last column takes any number of detections, which then stay unmatched.
  const Index spare = std::ssize(real);
  constexpr Index impossible = Index{1} << 50;
  const auto cost = [&](Index row, Index column) {
    if (column == spare) return Index{0};
    return costs.distance(found[row], real[column]) > costs.radius
               ? impossible
               : costs.pair(found[row], real[column]) - costs.leftover;
  };
  std::vector<Index> owner(spare + 1, -1);
  Outcome outcome{spare * costs.leftover};
  for (Index root = 0; root < std::ssize(found); ++root) {
    std::vector<Index> length(spare + 1, impossible / 2), before(spare + 1);
    std::vector<Index> due{-1};
    for (std::size_t next = 0; next < due.size(); ++next) {
      const Index from = due[next], row = from < 0 ? root : owner[from];
      const Index base = from < 0 ? 0 : length[from] - cost(row, from);
      for (Index column = 0; column <= spare; ++column) {
        if (base + cost(row, column) >= length[column]) continue;
        length[column] = base + cost(row, column);
        before[column] = from;
        if (owner[column] >= 0) due.push_back(column);
      }
    }
    Index end = spare;
    for (Index column = 0; column < spare; ++column) {
      if (owner[column] < 0 && length[column] < length[end]) end = column;
    }
    outcome.cost += length[end];
    outcome.pairs += end != spare;
    for (; end >= 0; end = before[end]) owner[end] = before[end] < 0 ? root : owner[before[end]];
    owner[spare] = -1;
  }
  return outcome;
}

TEST(Matcher, AgreesWithShortestPathsAtAllRadii) {
  std::mt19937 random(5);
  // From 72 pixels on, the costs are computed in doubles.
  for (const auto& [side, radius] : {std::pair{20, 2.0}, {50, 9.5}, {200, 71.0}, {900, 600.0}}) {
    const Costs costs{side, radius};
    const Mask truth = scattered({side, side}, 120, random);
    const Mask detected({side, side});
    bsds::Matcher matcher(truth, radius, static_cast<int>(costs.leftover));
    for (int round = 0; round < 4; ++round) {
      toggle(matcher, detected, 50, random);
      std::vector<Index> removed = pixels_of(detected);
      std::erase_if(removed, [&](Index /*pixel*/) { return random() % 6 != 0; });
      for (const Index pixel : removed) detected.data()[pixel] = 0;
      matcher.replace(removed, {});
      ASSERT_EQ(outcome_of(pairs_of(matcher), detected, truth, costs),
                by_shortest_paths(detected, truth, costs))
          << radius;
    }
  }
}

TEST(Matcher, RoundsLongDistancesExactly) {
  // These distances cost 16733 and 16734, but in floats they would tie.
  const Mask truth({71, 321});
  truth(0, 160) = 1;
  const Index nearer = 49 * 321 + 160 + 160, farther = 70 * 321 + 160 - 152;
  bsds::Matcher matcher(truth, 200);
  matcher.replace({}, std::array{farther, nearer});
  ASSERT_EQ(pairs_of(matcher).size(), 1);
  EXPECT_EQ(pairs_of(matcher)[0].detected, nearer);
}

TEST(Matcher, KeepsTheDetectionsOfACheapestLargestMatchingAndReportsTheirChanges) {
  std::mt19937 random(6);
  for (int trial = 0; trial < 40; ++trial) {
    const Costs costs{12, 1.0 + trial % 4, bsds::Matcher::prohibitive_cost};
    const Mask truth = scattered({6, 12}, 20 + trial, random);
    const Mask detected({6, 12}), paired({6, 12});
    bsds::Matcher matcher(truth, costs.radius);
    for (int round = 0; round < 20; ++round) {
      const bsds::Matcher::Change change = toggle(matcher, detected, 1 + round, random);
      for (const int pixel : change.paired) ++paired.data()[pixel];
      for (const int pixel : change.unpaired) --paired.data()[pixel];
      const Outcome best = by_shortest_paths(detected, truth, costs);
      ASSERT_EQ(outcome_of(pairs_of(matcher), paired, truth, costs).pairs, best.pairs);
      ASSERT_EQ(std::ssize(pixels_of(paired)), best.pairs);
      ASSERT_EQ(by_shortest_paths(paired, truth, costs), best);
    }
  }
}

TEST(PairCounter, KeepsALargestMatchingAsDetectionsComeAndGo) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 70; ++trial) {
    const Shape<2> size{1 + static_cast<Index>(random() % 70), 1 + trial * 2};
    const Costs costs{size[1], std::array{0.0, 1.0, 1.5, 2.3, 4.337, 30.0, 70.0}[trial % 7]};
    const auto count = static_cast<unsigned>(size[0] * size[1] / (1 + costs.radius)) / 4 + 1;
    const Mask truth = scattered(size, count, random);
    const Mask detected(size);
    bsds::PairCounter counter(truth, costs.radius);
    bsds::Matcher matcher(truth, costs.radius);
    for (int round = 0; round < 12; ++round) {
      // The number of detections swings around that of the true pixels.
      const bool is_over = pixels_of(detected).size() > pixels_of(truth).size();
      std::vector<Index> removed = pixels_of(detected);
      std::erase_if(removed, [&](Index /*pixel*/) { return random() % (is_over ? 2 : 9) != 0; });
      std::vector<Index> added = pixels_of(scattered(size, count / 3 + 1, random));
      std::erase_if(added, [&](Index pixel) { return std::exchange(detected.data()[pixel], 1); });
      for (const Index pixel : removed) detected.data()[pixel] = 0;
      counter.replace(removed, added);
      matcher.replace(removed, added);
      ASSERT_EQ(counter.pairs(), std::ssize(pairs_of(matcher))) << trial << ' ' << round;
      ASSERT_EQ(outcome_of(pairs_of(counter), detected, truth, costs).pairs, counter.pairs());
    }
  }
}

TEST(Matcher, ShiftsAWholeChainToGainOnePair) {
  const Mask detected({1, 41});
  const Mask truth({1, 41});
  std::fill_n(detected.data(), 40, 1);
  std::fill_n(truth.data() + 1, 40, 1);
  const auto pairs = bsds::match_boundaries(detected, truth, 1);
  ASSERT_EQ(pairs.size(), 40);
  for (const auto& [found, real] : pairs) EXPECT_EQ(real, found + 1);
  EXPECT_EQ(bsds::match_boundaries(detected, truth, 0).size(), 39);
  EXPECT_ERROR(InvalidArgument, "1x40", bsds::match_boundaries(detected.slice(1, 0, 40), truth, 1));
}

}  // namespace
}  // namespace damascene::test
