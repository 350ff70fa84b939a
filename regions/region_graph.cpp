#include "region_graph.hpp"

#include <bit>
#include <queue>

namespace damascene::detail {
namespace {

constexpr std::int32_t none = -1;

/// A `RegionGraph` is the region adjacency graph. A merge relabels the borders of the region that
/// has had fewer, so each border is relabelled at most a logarithmic number of times.
class RegionGraph {
 public:
  RegionGraph(std::int32_t regions, double unit)
      : unit_(unit),
        regions_(regions),
        buckets_(std::bit_ceil(4 * static_cast<std::size_t>(regions)), none) {
    borders_.reserve(3 * regions_.size());  // A planar graph has under three edges per vertex.
  }

  void add(std::int32_t a, std::int32_t b, const Border& totals) {
    const auto index = static_cast<std::int32_t>(borders_.size());
    slot_of(a, b) = index;
    borders_.push_back({.regions = {a, b}, .totals = totals});
    for (int side = 0; side < 2; ++side) list_end(2 * index + side);
  }

  void merge_all(std::vector<std::uint64_t>& merges) {
    std::vector<std::uint64_t> keys(borders_.size());
    for (std::int32_t index = 0; index < std::ssize(keys); ++index) keys[index] = key_of(index);
    std::ranges::sort(keys);

    for (auto next = keys.begin(); next != keys.end() || !revised_.empty();) {
      const bool is_revised = next == keys.end() || (!revised_.empty() && revised_.top() < *next);
      const std::uint64_t key = is_revised ? revised_.top() : *next++;
      if (is_revised) revised_.pop();
      const auto index = static_cast<std::int32_t>(key);
      if (borders_[index].totals.cracks == 0 || key != key_of(index)) continue;
      merges.push_back(borders_[index].totals.key(unit_));
      remove_border(index);
    }
  }

 private:
  /// An `Edge` has two ends (half-edges), numbered as twice its index plus the side.
  struct Edge {
    std::int32_t regions[2];
    std::int32_t next_ends[2];  ///< Each end links to the next one in its region's list.
    std::int32_t next_in_bucket = none;
    Border totals;  ///< It has no cracks once the border is removed.
  };

  struct Region {
    std::int32_t first_end = none;
    std::int32_t total_half_edges = 0;
  };

  std::uint64_t key_of(std::int32_t index) const {
    return borders_[index].totals.key(unit_) >> 32 << 32 | static_cast<std::uint32_t>(index);
  }

  /// Returns the hash slot that holds, or would hold, the border between two regions. Leaves are
  /// numbered in row order, and this hash keeps those that are near in the image near in memory.
  std::int32_t& slot_of(std::int32_t a, std::int32_t b) {
    const auto low = static_cast<std::uint32_t>(min(a, b));
    const auto high = static_cast<std::uint32_t>(max(a, b));
    std::int32_t* slot = &buckets_[(4 * high + (low * 0x9e3779b1U >> 20)) & (buckets_.size() - 1)];
    for (; *slot != none; slot = &borders_[*slot].next_in_bucket) {
      const auto [first, second] = borders_[*slot].regions;
      if (min(first, second) == min(a, b) && max(first, second) == max(a, b)) break;
    }
    return *slot;
  }

  void list_end(std::int32_t end) {
    Edge& border = borders_[end / 2];
    Region& region = regions_[border.regions[end % 2]];
    border.next_ends[end % 2] = std::exchange(region.first_end, end);
    ++region.total_half_edges;
  }

  void unhash(Edge& border) {
    std::int32_t& slot = slot_of(border.regions[0], border.regions[1]);
    slot = std::exchange(border.next_in_bucket, none);
  }

  void remove_border(std::int32_t index) {
    auto [kept, absorbed] = borders_[index].regions;
    if (regions_[kept].total_half_edges < regions_[absorbed].total_half_edges)
      std::swap(kept, absorbed);
    unhash(borders_[index]);
    borders_[index].totals.cracks = 0;
    const std::int32_t total_half_edges =
        regions_[kept].total_half_edges + regions_[absorbed].total_half_edges;
    for (std::int32_t end = regions_[absorbed].first_end; end != none;) {
      const std::int32_t next = borders_[end / 2].next_ends[end % 2];
      if (borders_[end / 2].totals.cracks > 0) hand_over(end, kept);
      end = next;
    }
    regions_[kept].total_half_edges = total_half_edges;
  }

  void hand_over(std::int32_t end, std::int32_t region) {
    Edge& border = borders_[end / 2];
    unhash(border);
    border.regions[end % 2] = region;
    std::int32_t& slot = slot_of(border.regions[0], border.regions[1]);
    if (slot == none) {
      slot = end / 2;
      list_end(end);
      return;
    }
    borders_[slot].totals.sum += border.totals.sum;
    borders_[slot].totals.cracks += std::exchange(border.totals.cracks, 0);
    revised_.push(key_of(slot));
  }

  double unit_;
  std::vector<Region> regions_;
  std::vector<Edge> borders_;
  std::vector<std::int32_t> buckets_;
  /// A key has a border's mean in its upper half and its index in the lower.
  /// Stale keys stay in the queue, and are skipped.
  std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> revised_;
};

}  // namespace

void merge_one_by_one(std::vector<Border> borders, double unit,
                      std::vector<std::uint64_t>& merges) {
  std::erase_if(borders, [](const Border& border) { return border.cracks == 0; });
  // A table's order depends on its threads, and must not decide ties.
  std::ranges::sort(borders, std::greater(), &Border::not_first);
  std::uint32_t last_region = 0;
  for (const Border& border : borders) last_region = max(last_region, border.region(1));
  std::vector<std::int32_t> numbers(last_region + 1, none);
  std::int32_t regions = 0;
  for (const Border& border : borders) {
    for (const int side : {0, 1}) {
      if (numbers[border.region(side)] == none) numbers[border.region(side)] = regions++;
    }
  }
  RegionGraph graph(regions, unit);
  for (const Border& border : borders)
    graph.add(numbers[border.region(0)], numbers[border.region(1)], border);
  graph.merge_all(merges);
}

}  // namespace damascene::detail
