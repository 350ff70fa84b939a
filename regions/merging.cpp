#include "merging.hpp"

#include <bit>
#include <numeric>
#include <queue>

#include "core/portable.hpp"

namespace damascene::detail {
namespace {

constexpr std::int32_t none = -1;

/// A `RegionGraph` is the region adjacency graph. A merge relabels the borders of the region that
/// has had fewer, so each border is relabelled at most a logarithmic number of times.
class RegionGraph {
 public:
  explicit RegionGraph(std::int32_t regions)
      : regions_(regions), buckets_(std::bit_ceil(4 * static_cast<std::size_t>(regions)), none) {
    borders_.reserve(3 * regions_.size());  // A planar graph has under three edges per vertex.
    for (std::int32_t region = 0; region < regions; ++region) regions_[region].node = region;
  }

  void add_crack(std::int32_t a, std::int32_t b, float strength) {
    std::int32_t& slot = slot_of(a, b);
    if (slot == none) {
      slot = static_cast<std::int32_t>(borders_.size());
      borders_.push_back({.regions = {a, b}});
      for (int side = 0; side < 2; ++side) list_end(2 * slot + side);
    }
    borders_[slot].sum += strength;
    ++borders_[slot].cracks;
  }

  void merge_all(MergeTree& tree, const HeightOfMean& height_of) {
    tree.parents.resize(2 * regions_.size() - 1);
    std::iota(tree.parents.begin(), tree.parents.end(), 0);
    tree.heights.assign(regions_.size(), 0);
    std::vector<std::uint64_t> keys(borders_.size());
    for (std::int32_t index = 0; index < std::ssize(keys); ++index) keys[index] = key_of(index);
    std::ranges::sort(keys);

    for (auto next = keys.begin(); tree.heights.size() < tree.parents.size();) {
      if (next == keys.end() && revised_.empty()) return join_pieces(tree);
      const bool is_revised = next == keys.end() || (!revised_.empty() && revised_.top() < *next);
      const std::uint64_t key = is_revised ? revised_.top() : *next++;
      if (is_revised) revised_.pop();
      const auto index = static_cast<std::int32_t>(key);
      if (borders_[index].cracks == 0 || key != key_of(index)) continue;

      const auto node = static_cast<std::int32_t>(tree.heights.size());
      for (const std::int32_t region : borders_[index].regions)
        tree.parents[std::exchange(regions_[region].node, node)] = node;
      tree.heights.push_back(larger(tree.heights.back(), height_of(from_sort_key(key >> 32))));
      remove_border(index);
    }
  }

 private:
  /// A `Border` has two ends (half-edges), numbered as twice its index plus the side.
  struct Border {
    std::int32_t regions[2];
    std::int32_t next_ends[2];  ///< Each end links to the next one in its region's list.
    std::int32_t next_in_bucket = none;
    std::int32_t cracks = 0;  ///< The count is 0 once the border is removed.
    double sum = 0;
  };

  struct Region {
    std::int32_t first_end = none;
    std::int32_t total_half_edges = 0;
    std::int32_t node = 0;
  };

  /// Joins the separate pieces of a mask, which share no border, at height 1.
  static void join_pieces(MergeTree& tree) {
    const auto first_join = static_cast<std::int32_t>(tree.heights.size());
    std::int32_t joined = none;
    for (std::int32_t node = 0; node < first_join; ++node) {
      if (tree.parents[node] != node) continue;
      if (joined == none) {
        joined = node;
        continue;
      }
      const auto parent = static_cast<std::int32_t>(tree.heights.size());
      tree.parents[node] = tree.parents[std::exchange(joined, parent)] = parent;
      tree.heights.push_back(1);
    }
  }

  std::uint64_t key_of(std::int32_t index) const {
    const Border& border = borders_[index];
    return std::uint64_t{sort_key(static_cast<float>(border.sum / border.cracks))} << 32 |
           static_cast<std::uint32_t>(index);
  }

  /// Returns the hash slot that holds, or would hold, the border between two regions. Leaves are
  /// numbered in row order, and this hash keeps those that are near in the image near in memory.
  std::int32_t& slot_of(std::int32_t a, std::int32_t b) {
    const auto low = static_cast<std::uint32_t>(smaller(a, b));
    const auto high = static_cast<std::uint32_t>(larger(a, b));
    std::int32_t* slot = &buckets_[(4 * high + (low * 0x9e3779b1U >> 20)) & (buckets_.size() - 1)];
    for (; *slot != none; slot = &borders_[*slot].next_in_bucket) {
      const auto [first, second] = borders_[*slot].regions;
      if (smaller(first, second) == smaller(a, b) && larger(first, second) == larger(a, b)) break;
    }
    return *slot;
  }

  void list_end(std::int32_t end) {
    Border& border = borders_[end / 2];
    Region& region = regions_[border.regions[end % 2]];
    border.next_ends[end % 2] = std::exchange(region.first_end, end);
    ++region.total_half_edges;
  }

  void unhash(Border& border) {
    std::int32_t& slot = slot_of(border.regions[0], border.regions[1]);
    slot = std::exchange(border.next_in_bucket, none);
  }

  void remove_border(std::int32_t index) {
    auto [kept, absorbed] = borders_[index].regions;
    if (regions_[kept].total_half_edges < regions_[absorbed].total_half_edges)
      std::swap(kept, absorbed);
    unhash(borders_[index]);
    borders_[index].cracks = 0;
    const std::int32_t total_half_edges =
        regions_[kept].total_half_edges + regions_[absorbed].total_half_edges;
    for (std::int32_t end = regions_[absorbed].first_end; end != none;) {
      const std::int32_t next = borders_[end / 2].next_ends[end % 2];
      if (borders_[end / 2].cracks > 0) hand_over(end, kept);
      end = next;
    }
    regions_[kept].total_half_edges = total_half_edges;
  }

  void hand_over(std::int32_t end, std::int32_t region) {
    Border& border = borders_[end / 2];
    unhash(border);
    border.regions[end % 2] = region;
    std::int32_t& slot = slot_of(border.regions[0], border.regions[1]);
    if (slot == none) {
      slot = end / 2;
      list_end(end);
      return;
    }
    borders_[slot].sum += border.sum;
    borders_[slot].cracks += std::exchange(border.cracks, 0);
    revised_.push(key_of(slot));
  }

  std::vector<Region> regions_;
  std::vector<Border> borders_;
  std::vector<std::int32_t> buckets_;
  /// A key has a border's mean in its upper half and its index in the lower.
  /// Stale keys stay in the queue, and are skipped.
  std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> revised_;
};

}  // namespace

float gpb_height(float mean) {
  constexpr double at_zero = 0.0602;
  const double share = 1 / (1 + std::exp(2.7487 - 11.1189 * mean));
  return clamp_to_unit(static_cast<float>((share - at_zero) / (1 - at_zero)));
}

MergeTree merge_regions(const Cracks& cracks, const MaskBox& masked,
                        const HeightOfMean& height_of) {
  const Shape<2> size{cracks.above.shape(0) - 1, cracks.above.shape(1) - 1};
  const bool is_whole = masked.mask.empty();
  MergeTree tree{Array<std::int32_t, 2>(is_whole ? size : masked.mask.shape())};
  if (!is_whole) {
    for (Index y = 0; y < tree.leaves.shape(0); ++y) {
      for (Index x = 0; x < tree.leaves.shape(1); ++x)
        tree.leaves(y, x) = masked.mask(y, x) != 0 ? 0 : no_leaf;
    }
  }
  const View<std::int32_t, 2> leaves = is_whole ? tree.leaves.view() : tree.leaves.crop(masked.box);
  const std::int32_t count = label_leaves(cracks, leaves);
  if (count == 0) return tree;
  RegionGraph graph(count);
  for_each_crack(leaves, [&](const Crack& crack) {
    graph.add_crack(crack.earlier_leaf, crack.leaf,
                    (crack.is_above ? cracks.above : cracks.left)(crack.y, crack.x));
  });
  graph.merge_all(tree, height_of);
  return tree;
}

}  // namespace damascene::detail
