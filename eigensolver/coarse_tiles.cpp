#include "coarse_tiles.hpp"

#include <numeric>

#include "core/context_state.hpp"
#include "core/rect.hpp"

namespace damascene::detail {
namespace {

constexpr int max_groups = TileLayout::max_threads / TileLayout::lanes;

/// Divides the cells into strips, and those into at most `count` tiles of about equal work.
std::vector<Rect> balanced_tiles(View<const std::uint8_t, 2> aggregates, Index count) {
  const auto [height, width] = aggregates.shape();
  const double square = std::sqrt(static_cast<double>(count * height) / static_cast<double>(width));
  const Index strips = std::clamp<Index>(std::llround(square), 1, min(height, count));
  // Each strip has the running sum of its columns' work. More aggregates also make longer rows.
  const Array<Index, 2> work({strips, width + 1});
  Index total = 0;
  for (Index strip = 0; strip < strips; ++strip) {
    Index* sums = &work(strip, 0);
    for (Index y = strip * height / strips; y < (strip + 1) * height / strips; ++y) {
      const std::uint8_t* row = &aggregates(y, 0);
      for (Index x = 0; x < width; ++x) sums[x + 1] += Index{row[x]} * (row[x] + 2);
    }
    std::partial_sum(sums, sums + width + 1, sums);
    total += sums[width];
  }

  std::vector<Rect> tiles;
  for (Index strip = 0; strip < strips; ++strip) {
    const Index* sums = &work(strip, 0);
    const Index left = count - std::ssize(tiles), top = strip * height / strips;
    const Index parts =
        std::clamp<Index>((left * sums[width] + total / 2) / total, 1, left - (strips - 1 - strip));
    total -= sums[width];
    for (Index part = 1, x = 0; part <= parts; ++part) {
      const Index end = std::lower_bound(sums, sums + width, sums[width] * part / parts) - sums;
      if (end > x) tiles.push_back({top, x, (strip + 1) * height / strips - top, end - x});
      x = end;
    }
  }
  return tiles;
}

class TilePlanner {
 public:
  TilePlanner(View<const std::uint8_t, 2> aggregates, TilePlan& plan)
      : size_(aggregates.shape()), first_nodes_(aggregates.size() + 1), plan_(plan) {
    std::inclusive_scan(aggregates.data(), aggregates.data() + aggregates.size(),
                        first_nodes_.begin() + 1, std::plus(), 0);
    plan.groups.reserve(first_nodes_.back() / 3);
    plan.halo.reserve(first_nodes_.back());
  }

  void add(const Rect& tile) {
    const Rect outer = with_halo(tile, 1, size_);
    const auto groups_before = static_cast<int>(plan_.groups.size());
    const auto halo_before = static_cast<int>(plan_.halo.size());
    int places = 0;
    shifts_.resize(size_[0]);
    for (Index y = outer.y; y < outer.y + outer.height; ++y) {
      const std::int32_t* nodes = row(y);
      shifts_[y] = places - nodes[outer.x];
      places += nodes[outer.x + outer.width] - nodes[outer.x];
      const bool is_own = within(y - tile.y, tile.height);
      list_halo(y, outer.x, tile.x);
      list_halo(y, is_own ? tile.x + tile.width : tile.x, outer.x + outer.width);
    }
    int weights = 0;
    for (Index y = tile.y; y < tile.y + tile.height; ++y) list_groups(tile, y, weights);

    const CoarseTile& added = plan_.tiles.emplace_back(
        CoarseTile{groups_before, static_cast<int>(plan_.groups.size()) - groups_before,
                   halo_before, static_cast<int>(plan_.halo.size()) - halo_before});
    TileLayout& layout = plan_.layout;
    // The padding of the last run is read too.
    layout = {max(layout.places, places + RowGroup::run_step), max(layout.weights, weights),
              max(layout.halo_nodes, added.halo_nodes), max(layout.groups, added.groups)};
  }

 private:
  /// Returns the first node of each cell in a row, and then the row's end.
  const std::int32_t* row(Index y) const { return &first_nodes_[y * size_[1]]; }

  RowGroup::Run run_of(Index y, std::int32_t first, std::int32_t end) const {
    return {first, static_cast<std::uint16_t>(first + shifts_[y]),
            static_cast<std::uint16_t>(end - first)};
  }

  void list_halo(Index y, Index first_x, Index end_x) {
    for (std::int32_t node = row(y)[first_x]; node < row(y)[end_x]; ++node)
      plan_.halo.push_back({node, node + shifts_[y]});
  }

  void list_groups(const Rect& tile, Index y, int& weights) {
    const std::int32_t* nodes = row(y);
    const std::int32_t row_end = nodes[tile.x + tile.width];
    const bool is_outer_row = y == tile.y || y == tile.y + tile.height - 1;
    Index last_x = tile.x;
    for (std::int32_t first = nodes[tile.x]; first < row_end; first += RowGroup::max_rows) {
      const std::int32_t end = min(first + RowGroup::max_rows, row_end);
      const Index first_x = last_x + (nodes[last_x + 1] <= first ? 1 : 0);
      last_x = first_x;
      for (int i = 1; i < RowGroup::max_rows; ++i) last_x += nodes[last_x + 1] < end ? 1 : 0;
      RowGroup& group = plan_.groups.emplace_back();
      group.rows = run_of(y, first, end);
      group.first_weight = weights;
      group.is_on_rim = is_outer_row || first_x == tile.x || last_x == tile.x + tile.width - 1;
      for (Index other = max(y - 1, 0); other < min(y + 2, size_[0]); ++other) {
        const RowGroup::Run run =
            run_of(other, row(other)[max(first_x - 1, 0)], row(other)[min(last_x + 2, size_[1])]);
        group.columns[other - y + 1] = run;
        weights += round_up<int>(run.length, RowGroup::run_step);
      }
    }
  }

  Shape<2> size_;
  std::vector<std::int32_t> first_nodes_;
  std::vector<std::int32_t> shifts_;  ///< In each row of the tile, a node plus this is its place.
  TilePlan& plan_;
};

}  // namespace

Index max_tiled_nodes(const DeviceLimits& limits) {
  return limits.cooperative_launches ? limits.multiprocessors * max_groups * RowGroup::max_rows : 0;
}

Index tiled_graph_bytes(Index nodes) {
  // Each node has a mailbox for two steps.
  constexpr Index mail = Index{2} * TileLayout::lanes * TileLayout::lane_bytes;
  return nodes * (mail + Index{sizeof(RowGroup) / 2 + sizeof(HaloNode)});
}

std::optional<TilePlan> plan_tiles(View<const std::uint8_t, 2> aggregates,
                                   const DeviceLimits& limits) {
  // A smaller tile would have more halo than nodes, and be no faster.
  constexpr Index min_cells = 36, min_threads = 256;
  if (aggregates.empty() || std::reduce(aggregates.data(), aggregates.data() + aggregates.size(),
                                        Index{0}) > max_tiled_nodes(limits))
    return {};
  TilePlan plan;
  TilePlanner planner(aggregates, plan);
  const Index count = min(divide_up(aggregates.size(), min_cells), limits.multiprocessors);
  for (const Rect& tile : balanced_tiles(aggregates, count)) planner.add(tile);
  const TileLayout& layout = plan.layout;
  if (layout.groups > max_groups || layout.bytes() > limits.shared_per_block) return {};
  plan.launch = {
      .name = {eigensolver_stage, "tiled_recurrence"},
      .grid = {std::ssize(plan.tiles), 1, 1},
      .block = {max(min_threads, round_up(layout.groups * TileLayout::lanes, warp_size)), 1},
      .shared_bytes = layout.bytes(),
      .cooperative = true};
  return plan;
}

TiledGraph::TiledGraph(Context& context, const TilePlan& plan)
    : layout(plan.layout),
      launch(plan.launch),
      tiles(upload_vector(context, plan.tiles)),
      groups(upload_vector(context, plan.groups)),
      halo(upload_vector(context, plan.halo)) {}

}  // namespace damascene::detail
