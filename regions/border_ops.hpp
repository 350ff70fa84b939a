// A merged border's mean lies between those of its parts. So two regions that are each other's
// nearest will merge whatever happens elsewhere, and all such pairs can merge at once.
#pragma once
#include "crack_ops.hpp"

namespace damascene::detail {

/// A `Border` sums the cracks between two regions. All its bytes are 0 while it is unused.
struct Border {
  std::uint64_t regions;  ///< The lower number is in the upper half.
  std::uint64_t sum;      ///< The sum is in fixed point, and so exact in any order.
  std::uint32_t cracks;
  std::uint32_t not_first;  ///< This is the complement of its first crack's number.

  static constexpr Border between(std::uint32_t a, std::uint32_t b, std::uint64_t sum,
                                  std::uint32_t cracks, std::uint32_t not_first) {
    return {std::uint64_t{min(a, b)} << 32 | max(a, b), sum, cracks, not_first};
  }
  constexpr std::uint32_t region(int side) const {
    return static_cast<std::uint32_t>(regions >> (32 - 32 * side));
  }

  /// A key has the mean in its upper half and the first crack in its lower, so no two are equal.
  DAMASCENE_PORTABLE std::uint64_t key(double unit) const {
    const auto mean = static_cast<float>(static_cast<double>(sum) * unit / cracks);
    return std::uint64_t{sort_key(mean)} << 32 | ~not_first;
  }
};

/// Cracks count along each row: first its pixels' upper sides, and then their left sides.
struct CrackNumber {
  static constexpr std::uint32_t of(Index y, Index x, bool is_above, Index width) {
    return static_cast<std::uint32_t>((2 * y + (is_above ? 0 : 1)) * width + x);
  }
  /// Returns the two leaves that the crack parts.
  static DAMASCENE_PORTABLE std::array<std::int32_t, 2> leaves_at(
      std::uint32_t crack, View<const std::int32_t, 2> leaves) {
    const auto width = static_cast<std::uint32_t>(leaves.shape(1));
    const Index y = crack / width / 2, x = crack % width, is_left = crack / width % 2;
    return {leaves(y, x), leaves(y - 1 + is_left, x - is_left)};
  }
};

/// A `BorderTable` is a hash table with open addressing, which all threads add to.
struct BorderTable {
  Border* slots;
  Index size;

  /// A planar graph has under three edges for each vertex.
  static constexpr Index slots_for(Index regions) { return 5 * regions; }

  DAMASCENE_PORTABLE void add(const Border& part) const {
    const auto count = static_cast<std::uint64_t>(size);
    for (std::uint64_t at = (part.regions * 0x9e3779b97f4a7c15ULL >> 32) * count >> 32;;
         at = at + 1 == count ? 0 : at + 1) {
      Border& slot = slots[at];
      std::uint64_t held = atomic::load(slot.regions);
      if (held == 0) held = atomic::exchange_if(slot.regions, 0, part.regions);
      if (held != 0 && held != part.regions) continue;
      atomic::add(slot.sum, part.sum);
      atomic::add(slot.cracks, part.cracks);
      return atomic::raise(slot.not_first, part.not_first);
    }
  }
};

struct StrongestCrack {
  static constexpr KernelName name{"regions", "strongest_crack"};
  CrackViews cracks;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index /*plane*/, Index y, Index x) const {
    return sort_key(max(cracks.above(y, x), cracks.left(y, x)));
  }
};

/// A `MergeTally` stays in the context's memory until the rounds have ended.
struct MergeTally {
  std::uint64_t strongest_crack;
  double unit, scale;  ///< Each is the other's reciprocal.
  std::uint32_t merges;
  std::uint32_t slots;  ///< The borders that remain lie among this many of the first table's slots.
};

/// Chooses the fixed-point unit at which the sums over all pixels fit in 62 bits.
struct ChooseUnit {
  static constexpr KernelName name{"regions", "choose_unit"};
  Index pixels;
  MergeTally* tally;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index /*x*/) const {
    int exponent = 0;
    frexpf(from_sort_key(tally->strongest_crack), &exponent);
    for (Index left = pixels; left > 0; left /= 2) ++exponent;
    tally->unit = ldexp(1.0, exponent - 62);
    tally->scale = 1 / tally->unit;
  }
};

struct SumBorders {
  static constexpr KernelName name{"regions", "sum_borders"};
  CrackViews cracks;
  View<const std::int32_t, 2> leaves;
  const double* scale;
  BorderTable table;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const std::int32_t leaf = leaves(y, x);
    const auto add = [&](std::int32_t other, float strength, bool is_above) {
      if (other == leaf || other == no_leaf || leaf == no_leaf) return;
      table.add(Border::between(leaf, other, static_cast<std::int64_t>(strength * *scale), 1,
                                ~CrackNumber::of(y, x, is_above, leaves.shape(1))));
    };
    if (y > 0) add(leaves(y - 1, x), cracks.above(y, x), true);
    if (x > 0) add(leaves(y, x - 1), cracks.left(y, x), false);
  }
};

/// Gives each region the complement of its least key.
struct FindNearest {
  static constexpr KernelName name{"regions", "find_nearest"};
  const Border* borders;
  double unit;
  std::uint64_t* nearest;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index slot) const {
    const Border border = borders[slot];
    if (border.cracks == 0) return;
    for (int side = 0; side < 2; ++side)
      atomic_max(nearest[border.region(side)], ~border.key(unit));
  }
};

struct MergeNearest {
  static constexpr KernelName name{"regions", "merge_nearest"};
  const Border* borders;
  double unit;
  const std::uint64_t* nearest;
  /// A region that is merged away has the other's number plus 1 here.
  std::uint32_t* merged_into;
  std::uint64_t* merges;
  std::uint32_t* merge_count;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index slot) const {
    const Border border = borders[slot];
    if (border.cracks == 0) return;
    const std::uint64_t key = border.key(unit);
    if (nearest[border.region(0)] != ~key || nearest[border.region(1)] != ~key) return;
    merged_into[border.region(1)] = border.region(0) + 1;
    merges[atomic::add(*merge_count, 1)] = key;
  }
};

/// Moves the borders that remain to the next table, and clears their places for the next round.
struct MoveBorders {
  static constexpr KernelName name{"regions", "move_borders"};
  Border* borders;
  const std::uint32_t* merged_into;
  std::uint64_t* nearest;
  BorderTable next;
  std::uint32_t* next_slots;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index slot) const {
    if (slot == 0) *next_slots = static_cast<std::uint32_t>(next.size);
    const Border border = borders[slot];
    if (border.cracks == 0) return;
    borders[slot] = {};
    std::uint32_t regions[2];
    for (int side = 0; side < 2; ++side) {
      const std::uint32_t region = border.region(side);
      atomic::store(nearest[region], 0);
      regions[side] = merged_into[region] == 0 ? region : merged_into[region] - 1;
    }
    if (regions[0] != regions[1])
      next.add(
          Border::between(regions[0], regions[1], border.sum, border.cracks, border.not_first));
  }
};

/// `MergeInRounds` merges all pairs of nearest regions at once, for as long as there are many. The
/// rounds end by the same rule on both back ends, which so give the same tree despite ties.
struct MergeInRounds {
  static constexpr KernelName name{"regions", "merge_in_rounds"};
  static constexpr Index few_regions = 200;
  Index regions;
  Border* tables[2];
  std::uint64_t* nearest;
  std::uint32_t* merged_into;
  std::uint64_t* merges;
  MergeTally* tally;

  DAMASCENE_EITHER_SIDE
  template <class Runner>
  DAMASCENE_PORTABLE void operator()(const Runner& runner) const {
    constexpr int rounds_between_counts = 4;  // An even number ends in the first table.
    const double unit = runner.read(&tally->unit);
    Index left = regions, slots = BorderTable::slots_for(left);
    // On an even slope a round merges one pair, which the host does far sooner.
    for (Index before = 2 * left; left > few_regions && 10 * left < 9 * before;) {
      for (int round = 0; round < rounds_between_counts; ++round) {
        const Shape<3> extent{1, 1, slots};
        Border* now = tables[round % 2];
        slots = BorderTable::slots_for(left);
        runner.for_each(extent, FindNearest{now, unit, nearest});
        runner.for_each(extent,
                        MergeNearest{now, unit, nearest, merged_into, merges, &tally->merges});
        runner.for_each(
            extent,
            MoveBorders{now, merged_into, nearest, {tables[1 - round % 2], slots}, &tally->slots});
      }
      before = left;
      left = regions - runner.read(&tally->merges);
    }
  }
};

struct LookUpLeaves {
  static constexpr KernelName name{"regions", "look_up_leaves"};
  const std::uint64_t* merges;
  View<const std::int32_t, 2> leaves;
  std::array<std::int32_t, 2>* pairs;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index /*y*/, Index merge) const {
    pairs[merge] = CrackNumber::leaves_at(static_cast<std::uint32_t>(merges[merge]), leaves);
  }
};

}  // namespace damascene::detail
