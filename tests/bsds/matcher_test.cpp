#include "bsds/matcher.hpp"

#include <cmath>
#include <set>

#include <damascene/bsds.hpp>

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

  double distance(Index a, Index b) const {
    return std::hypot(a / width - b / width, a % width - b % width);
  }
  Index pair(Index a, Index b) const { return std::lround(100 * distance(a, b)); }
  Index leftover() const { return static_cast<Index>(std::ceil(100 * 100 * radius)); }
};

/// Tries every subset of the true pixels for every detection.
Outcome brute_force(const Mask& detected, const Mask& truth, const Costs& costs) {
  const std::vector<Index> real = pixels_of(truth);
  constexpr Index impossible = Index{1} << 40;
  std::vector<Index> cheapest(std::size_t{1} << real.size(), impossible);
  cheapest[0] = std::ssize(real) * costs.leftover();
  for (const Index found : pixels_of(detected)) {
    for (std::size_t used = cheapest.size(); used-- > 0;) {
      for (std::size_t i = 0; i < real.size(); ++i) {
        if ((used >> i & 1) == 0 || costs.distance(found, real[i]) > costs.radius) continue;
        cheapest[used] =
            std::min(cheapest[used],
                     cheapest[used ^ 1U << i] + costs.pair(found, real[i]) - costs.leftover());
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
  outcome.cost += std::ssize(free_true) * costs.leftover();
  return outcome;
}

Mask scattered(const Shape<2>& size, unsigned count, std::mt19937& random) {
  Mask mask(size);
  for (unsigned i = 0; i < count; ++i) mask.data()[random() % mask.size()] = 1;
  return mask;
}

/// Toggles up to `count` random pixels in one step.
void toggle(bsds::Matcher& matcher, const Mask& detected, unsigned count, std::mt19937& random) {
  std::vector<Index> removed, added;
  for (const Index pixel : pixels_of(scattered(detected.shape(), count, random)))
    ((detected.data()[pixel] ^= 1) != 0 ? added : removed).push_back(pixel);
  matcher.replace(removed, added);
}

std::vector<bsds::PixelPair> pairs_of(const bsds::Matcher& matcher) {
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
    bsds::Matcher matcher(truth, costs.radius);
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
  bsds::Matcher matcher(truth, costs.radius);
  for (int round = 0; round < 8; ++round) {
    toggle(matcher, detected, 500, random);
    ASSERT_EQ(
        outcome_of(pairs_of(matcher), detected, truth, costs),
        outcome_of(bsds::match_boundaries(detected, truth, costs.radius), detected, truth, costs));
  }
}

TEST(Matcher, AgreesWithBruteForceAcrossTilesAtLargeRadii) {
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
