// A merge is the key of the border that it removes. Sorted by their keys, the merges give the tree,
// in whatever order they were found.
#include "merging.hpp"

#include <numeric>

#include "core/disjoint_sets.hpp"
#include "core/workspace.hpp"
#include "region_graph.hpp"
#include "watershed.hpp"

namespace damascene::detail {
namespace {

/// This covers both tables of `Rounds`, and the graph in which the last regions merge.
constexpr Index host_bytes_of_leaf = 400;

/// `Rounds` holds the tables of `MergeInRounds`.
class Rounds {
 public:
  Rounds(Context& context, Index regions)
      : context_(context),
        regions_(regions),
        borders_(table<Border>(BorderTable::slots_for(regions))),
        tally_(table<MergeTally>(1)) {}

  static Index bytes(Index regions) {
    return 2 * BorderTable::slots_for(regions) * Index{sizeof(Border)} +
           regions * Index{2 * sizeof(std::uint64_t) + sizeof(std::uint32_t)};
  }

  void sum_borders(const CrackViews& cracks, View<const std::int32_t, 2> leaves) {
    MergeTally* tally = tally_.data();
    DAMASCENE_DISPATCH(raise_maxima, context_, as_stack(leaves).shape(), StrongestCrack{cracks},
                       &tally->strongest_crack);
    for_each(context_, {1, 1, 1}, ChooseUnit{leaves.size(), tally});
    for_each_pixel(context_, leaves.shape(),
                   SumBorders{cracks, leaves, &tally->scale, {borders_.data(), borders_.size()}});
  }

  std::vector<std::uint64_t> merge_all() {
    // The merges' keys come first, and then that of each region's nearest neighbour.
    const auto keys = table<std::uint64_t>(2 * regions_);
    if (regions_ > MergeInRounds::few_regions) {
      const auto merged_into = table<std::uint32_t>(regions_);
      const auto other = table<Border>(borders_.size());
      run_loop(context_, borders_.size(),
               MergeInRounds{regions_,
                             {borders_.data(), other.data()},
                             &keys(regions_),
                             merged_into.data(),
                             keys.data(),
                             tally_.data()});
    }
    const MergeTally tally = download_vector(context_, tally_)[0];
    const Index slots = tally.slots > 0 ? tally.slots : borders_.size();
    auto [found, borders] =
        download_vectors(context_, {}, keys.slice(0, 0, tally.merges), borders_.slice(0, 0, slots));
    merge_one_by_one(std::move(borders), tally.unit, found);
    return std::move(found);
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
  Array<MergeTally, 1> tally_;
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

/// Returns the leaves on both sides of each merge's first crack, and calls `meanwhile`.
std::vector<std::array<std::int32_t, 2>> leaves_of(Context& context,
                                                   const std::vector<std::uint64_t>& merges,
                                                   View<const std::int32_t, 2> leaves,
                                                   const std::function<void()>& meanwhile) {
  const Shape<3> extent{1, 1, std::ssize(merges)};
  if (leaves.memory() == Memory::device) {
    const Array<std::array<std::int32_t, 2>, 1> pairs(context, {extent[2]});
    for_each(context, extent,
             LookUpLeaves{upload_vector(context, merges).data(), leaves, pairs.data()});
    return std::get<0>(download_vectors(context, meanwhile, pairs));
  }
  // Looking up all leaves first lets the processor overlap the cache misses.
  std::vector<std::array<std::int32_t, 2>> pairs(merges.size());
  for (Index merge = 0; merge < extent[2]; ++merge)
    LookUpLeaves{merges.data(), leaves, pairs.data()}(0, 0, merge);
  meanwhile();
  return pairs;
}

void build_tree(Context& context, std::vector<std::uint64_t> merges,
                View<const std::int32_t, 2> leaves, std::int32_t count,
                const HeightOfMean& height_of, MergeTree& tree) {
  sort_merges(merges);
  std::vector<float> heights(merges.size());
  const auto pairs = leaves_of(context, merges, leaves, [&] {
    std::ranges::transform(merges, heights.begin(),
                           [&](std::uint64_t key) { return height_of(from_sort_key(key >> 32)); });
  });
  TreeBuilder builder(tree, count);
  for (std::size_t merge = 0; merge < merges.size(); ++merge)
    builder.merge(pairs[merge][0], pairs[merge][1], heights[merge]);
  builder.join_pieces();
}

}  // namespace

TreeBuilder::TreeBuilder(MergeTree& tree, std::int32_t leaves) : tree_(tree), regions_(leaves) {
  tree.parents.resize(max(2 * leaves - 1, 0));
  std::iota(tree.parents.begin(), tree.parents.end(), 0);
  tree.heights.reserve(tree.parents.size());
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
                        const HeightOfMean& height_of, const RegionOutputs& outputs) {
  const Shape<2> size{cracks.above.shape(0) - 1, cracks.above.shape(1) - 1};
  const bool is_whole = masked.mask.empty(), is_on_gpu = context.memory() == Memory::device;
  const bool needs_host = outputs.keeps_leaves || !is_whole || !is_on_gpu;
  MergeTree tree;
  if (needs_host) tree.leaves = Array<std::int32_t, 2>(is_whole ? size : masked.mask.shape());
  if (!is_whole) std::fill_n(tree.leaves.data(), tree.leaves.size(), no_leaf);
  const View<std::int32_t, 2> in_box = is_whole ? tree.leaves.view() : tree.leaves.crop(masked.box);
  auto on_gpu = is_on_gpu ? Array<std::int32_t, 2>(context, size) : Array<std::int32_t, 2>();
  const View<std::int32_t, 2> leaves = is_on_gpu ? on_gpu.view() : in_box;

  const std::int32_t count =
      is_whole ? label_leaves(context, cracks, {}, leaves)
      : is_on_gpu
          ? label_leaves(context, cracks, upload(context, masked.mask.crop(masked.box)), leaves)
          : label_leaves(context, cracks, masked.mask.crop(masked.box), leaves);
  if (count > 0) {
    std::vector<std::uint64_t> merges = find_merges(context, std::move(cracks), leaves, count);
    if (is_on_gpu && needs_host) copy(context, leaves, in_box);
    build_tree(context, std::move(merges), needs_host ? in_box : leaves, count, height_of, tree);
  }
  if (!is_whole) on_gpu = {};
  if (outputs.ucm.data() != nullptr)
    draw_tree(context, tree, is_whole ? leaves : tree.leaves.view(), outputs.ucm);
  return tree;
}

}  // namespace damascene::detail
