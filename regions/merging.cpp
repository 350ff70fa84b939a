// A merge is the key of the border that it removes. Sorted by their keys, the merges give the tree,
// in whatever order they were found.
#include "merging.hpp"

#include <bit>
#include <numeric>

#include "core/disjoint_sets.hpp"
#include "core/workspace.hpp"
#include "region_graph.hpp"
#include "watershed.hpp"

namespace damascene::detail {
namespace {

/// This covers both tables of `Rounds`, and the graph in which the last regions merge.
constexpr Index host_bytes_of_leaf = 400;

/// `Rounds` merges all pairs of nearest regions at once, for as long as there are many.
class Rounds {
 public:
  Rounds(Context& context, Index regions)
      : context_(context),
        regions_(regions),
        borders_(table<Border>(BorderTable::slots_for(regions))) {}

  static Index bytes(Index regions) {
    return 2 * BorderTable::slots_for(regions) * Index{sizeof(Border)} +
           regions * Index{2 * sizeof(std::uint64_t) + sizeof(std::uint32_t)};
  }

  void sum_borders(const CrackViews& cracks, View<const std::int32_t, 2> leaves) {
    const auto strongest = plane_maxima(context_, as_stack(leaves).shape(), StrongestCrack{cracks});
    int exponent = 0;
    std::frexp(from_sort_key(download_vector(context_, strongest)[0]), &exponent);
    unit_ = std::ldexp(
        1, exponent + static_cast<int>(std::bit_width(static_cast<std::uint64_t>(leaves.size()))) -
               62);
    for_each_pixel(context_, leaves.shape(), SumBorders{cracks, leaves, 1 / unit_, {borders_}});
  }

  /// The rounds end by the same rule on both back ends, which so give the same tree despite ties.
  std::vector<std::uint64_t> merge_all() {
    constexpr Index few_regions = 200;
    constexpr int rounds_between_counts = 4;
    const auto nearest = table<std::uint64_t>(regions_), merges = table<std::uint64_t>(regions_);
    const auto merged_into = table<std::uint32_t>(regions_), count = table<std::uint32_t>(1);
    const auto other = table<Border>(borders_.size());
    View<Border, 1> now = borders_, next = other;
    Index left = regions_;
    // On an even slope a round merges one pair, which the host does far sooner.
    for (Index before = 2 * left; left > few_regions && 10 * left < 9 * before;) {
      const Index slots = BorderTable::slots_for(left);
      for (int round = 0; round < rounds_between_counts; ++round) {
        const Shape<3> extent{1, 1, now.size()};
        next = View<Border, 1>(next.data(), {slots}, next.memory());
        for_each(context_, extent, FindNearest{now.data(), unit_, nearest.data()});
        for_each(context_, extent,
                 MergeNearest{now.data(), unit_, nearest.data(), merged_into.data(), merges.data(),
                              count.data()});
        for_each(context_, extent,
                 MoveBorders{now.data(), merged_into.data(), nearest.data(), {next}});
        std::swap(now, next);
      }
      before = std::exchange(left, regions_ - download_vector(context_, count)[0]);
    }
    std::vector<std::uint64_t> found =
        download_vector(context_, merges.slice(0, 0, regions_ - left));
    merge_one_by_one(download_vector(context_, now), unit_, found);
    return found;
  }

 private:
  /// A table's size depends on the picture, so on the host it lies outside the memory budget.
  template <class T>
  Array<T, 1> table(Index size) const {
    return context_.memory() == Memory::host ? Array<T, 1>({size}) : zeros<T, 1>(context_, {size});
  }

  Context& context_;
  Index regions_;
  Array<Border, 1> borders_;
  double unit_ = 1;
};

std::vector<std::uint64_t> find_merges(Context& context, Cracks cracks,
                                       View<const std::int32_t, 2> leaves, Index regions) {
  // The tables take the watershed's place. The second one also takes that of the cracks.
  const Index room =
      watershed_bytes(context, leaves.shape()) - leaves.size() * Index{sizeof(std::int32_t)};
  if (context.memory() == Memory::device && Rounds::bytes(regions) > room) {
    return find_merges(
        host_context(context),
        {on_host(context, cracks.above.view()), on_host(context, cracks.left.view())},
        on_host(context, leaves), regions);
  }
  executor_of(context).leave_room_for(regions * host_bytes_of_leaf);
  Rounds rounds(context, regions);
  rounds.sum_borders(cracks.views(), leaves);
  cracks = {};
  return rounds.merge_all();
}

/// A radix sort of the means is several times as fast as comparing, and leaves only ties to sort.
void sort_merges(std::vector<std::uint64_t>& keys) {
  std::vector<std::uint64_t> sorted(keys.size());
  for (int shift = 32; shift < 64; shift += 8) {
    std::array<std::size_t, 256> starts{};
    for (const std::uint64_t key : keys) ++starts[key >> shift & 255];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
    for (const std::uint64_t key : keys) sorted[starts[key >> shift & 255]++] = key;
    keys.swap(sorted);
  }
  for (auto first = keys.begin(), last = first; first != keys.end(); first = last) {
    while (last != keys.end() && *last >> 32 == *first >> 32) ++last;
    if (last - first > 1) std::sort(first, last);
  }
}

void build_tree(std::vector<std::uint64_t> merges, View<const std::int32_t, 2> leaves,
                std::int32_t count, const HeightOfMean& height_of, MergeTree& tree) {
  sort_merges(merges);
  // Looking up all leaves first lets the processor overlap the cache misses.
  std::vector<std::pair<std::int32_t, std::int32_t>> pairs(merges.size());
  std::ranges::transform(merges, pairs.begin(), [&](std::uint64_t key) {
    return CrackNumber::leaves_at(static_cast<std::uint32_t>(key), leaves);
  });
  TreeBuilder builder(tree, count);
  for (std::size_t merge = 0; merge < merges.size(); ++merge)
    builder.merge(pairs[merge].first, pairs[merge].second,
                  height_of(from_sort_key(merges[merge] >> 32)));
  builder.join_pieces();
}

}  // namespace

TreeBuilder::TreeBuilder(MergeTree& tree, std::int32_t leaves) : tree_(tree), regions_(leaves) {
  tree.parents.resize(max(2 * leaves - 1, 0));
  std::iota(tree.parents.begin(), tree.parents.end(), 0);
  tree.heights.assign(leaves, 0);
  nodes_.assign(tree.parents.begin(), tree.parents.begin() + leaves);
}

void TreeBuilder::merge(std::int32_t a, std::int32_t b, float height) {
  a = regions_.root_of(a);
  b = regions_.root_of(b);
  if (a == b) return;
  const auto node = static_cast<std::int32_t>(tree_.heights.size());
  tree_.parents[nodes_[a]] = tree_.parents[nodes_[b]] = node;
  regions_.join(a, b);
  nodes_[regions_.root_of(a)] = node;
  tree_.heights.push_back(max(tree_.heights.back(), height));
}

void TreeBuilder::join_pieces() {
  const auto first_join = static_cast<std::int32_t>(tree_.heights.size());
  std::optional<std::int32_t> joined;
  for (std::int32_t node = 0; node < first_join; ++node) {
    if (tree_.parents[node] != node) continue;
    const auto parent = static_cast<std::int32_t>(tree_.heights.size());
    if (joined) {
      tree_.parents[node] = tree_.parents[*joined] = parent;
      tree_.heights.push_back(1);
    }
    joined = joined ? parent : node;
  }
}

Index merging_bytes(const Shape<2>& size) {
  return plane_bytes(size, 2) + size[0] * size[1] * host_bytes_of_leaf / pixels_of_small_leaves;
}

float gpb_height(float mean) {
  constexpr double at_zero = 0.0602;
  const double fraction = 1 / (1 + std::exp(2.7487 - 11.1189 * mean));
  return clamp_to_unit(static_cast<float>((fraction - at_zero) / (1 - at_zero)));
}

MergeTree merge_regions(Context& context, Cracks cracks, const MaskBox& masked,
                        const HeightOfMean& height_of) {
  const Shape<2> size{cracks.above.shape(0) - 1, cracks.above.shape(1) - 1};
  const bool is_whole = masked.mask.empty(), is_on_gpu = context.memory() == Memory::device;
  MergeTree tree{Array<std::int32_t, 2>(is_whole ? size : masked.mask.shape())};
  if (!is_whole) std::fill_n(tree.leaves.data(), tree.leaves.size(), no_leaf);
  const View<std::int32_t, 2> in_box = is_whole ? tree.leaves.view() : tree.leaves.crop(masked.box);
  const auto on_gpu = is_on_gpu ? Array<std::int32_t, 2>(context, size) : Array<std::int32_t, 2>();
  const View<std::int32_t, 2> leaves = is_on_gpu ? on_gpu.view() : in_box;

  const std::int32_t count =
      is_whole ? label_leaves(context, cracks, {}, leaves)
      : is_on_gpu
          ? label_leaves(context, cracks, upload(context, masked.mask.crop(masked.box)), leaves)
          : label_leaves(context, cracks, masked.mask.crop(masked.box), leaves);
  if (count == 0) return tree;
  std::vector<std::uint64_t> merges = find_merges(context, std::move(cracks), leaves, count);
  if (is_on_gpu) copy(context, leaves, in_box);
  build_tree(std::move(merges), in_box, count, height_of, tree);
  return tree;
}

}  // namespace damascene::detail
