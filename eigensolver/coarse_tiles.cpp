#include "coarse_tiles.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/rect.hpp"

namespace damascene::detail {
namespace {

constexpr int max_groups = TileLayout::max_threads / TileLayout::lanes;

Index max_tiles(const DeviceLimits& limits) {
  return limits.cooperative_launches ? min(limits.multiprocessors, Tiling::max_tiles) : 0;
}

/// Divides the cells into strips, and those into at most `count` tiles of about equal work.
std::vector<Rect> balanced_tiles(View<const std::uint8_t, 2> aggregates, Index count) {
  const auto [height, width] = aggregates.shape();
  const double square = std::sqrt(static_cast<double>(count * height) / static_cast<double>(width));
  const Index strips = std::clamp<Index>(std::llround(square), 1, min(height, count));
  // Each strip has the running sum of its columns' work. More aggregates also make longer rows.
  const Array<std::int32_t, 2> work({strips, width + 1});
  Index total = 0;
  for (Index strip = 0; strip < strips; ++strip) {
    std::int32_t* __restrict sums = &work(strip, 0);
    for (Index y = strip * height / strips; y < (strip + 1) * height / strips; ++y) {
      const std::uint8_t* row = &aggregates(y, 0);
      const std::uint8_t* next = &aggregates(min(y + 1, height - 1), 0);
      for (Index x = 0; x < width; ++x) sums[x + 1] += row[x] * (row[x] + next[x] + 8);
    }
    std::partial_sum(sums, sums + width + 1, sums);
    total += sums[width];
  }

  std::vector<Rect> tiles;
  for (Index strip = 0; strip < strips; ++strip) {
    const std::int32_t* sums = &work(strip, 0);
    const Index left = count - std::ssize(tiles), top = strip * height / strips;
    const Index parts =
        std::clamp<Index>((left * sums[width] + total / 2) / total, 1, left - (strips - 1 - strip));
    total -= sums[width];
    for (Index part = 1, x = 0; part <= parts; ++part) {
      const Index goal = Index{sums[width]} * part / parts;
      Index end = std::lower_bound(sums, sums + width, goal) - sums;
      if (end > 0 && goal - sums[end - 1] < sums[end] - goal) --end;
      if (end > x) tiles.push_back({top, x, (strip + 1) * height / strips - top, end - x});
      x = end;
    }
  }
  return tiles;
}

}  // namespace

TileMap::Size TileMap::size() const {
  Size size{};
  for (int y = 0; y < height_; ++y) size.places += length(y);
  size.halo_nodes = size.places;
  for (int y = top_; y < bottom_; ++y) {
    const std::int32_t* nodes = row(y);
    const std::int32_t *above = row(max(y - 1, 0)), *below = row(min(y + 1, height_ - 1));
    size.groups += groups_in(y);
    size.halo_nodes -= nodes[right_] - nodes[left_];
    // Each group reads the cells from the one before its first node to the one after its last.
    const auto group_at = [&](int node) {
      return static_cast<unsigned>(node - nodes[left_]) / RowGroup::max_rows;
    };
    int before = above[0] + nodes[0] + below[0];
    unsigned first_reader = 0, last_reader = group_at(nodes[left_ + 1] - 1);
    for (int x = 0; x < width_; ++x) {
      if (x + 2 <= right_) last_reader = group_at(nodes[x + 2] - 1);
      const int through = above[x + 1] + nodes[x + 1] + below[x + 1];
      size.weights += static_cast<int>(last_reader - first_reader + 1) * (through - before);
      first_reader = x < left_ ? 0 : group_at(nodes[x]);
      before = through;
    }
  }
  size.weights += size.groups * 3 * (RowGroup::run_step - 1);
  return size;
}

Index max_tiled_nodes(const DeviceLimits& limits) {
  return max_tiles(limits) * max_groups * RowGroup::max_rows;
}

std::optional<TiledGraph> plan_tiles(View<const std::uint8_t, 2> aggregates,
                                     const DeviceLimits& limits) {
  // A smaller tile would have more halo than nodes, and be no faster.
  constexpr Index min_cells = 36;
  std::vector<std::int32_t> first_nodes(aggregates.size() + 1);
  std::inclusive_scan(aggregates.data(), aggregates.data() + aggregates.size(),
                      first_nodes.begin() + 1, std::plus(), 0);
  if (aggregates.empty() || first_nodes.back() > max_tiled_nodes(limits)) return {};

  Tiling tiling{aggregates.shape()};
  TileLayout& layout = tiling.layout;
  const auto pitch = static_cast<int>(aggregates.shape(1));
  Index count = 0;
  int slots = 0;
  for (const Rect& tile : balanced_tiles(
           aggregates, min(divide_up(aggregates.size(), min_cells), max_tiles(limits)))) {
    const Rect outer = with_halo(tile, 1, tiling.cells);
    const TileMap::Size size =
        TileMap(tile, outer, &first_nodes[outer.y * pitch + outer.x], pitch).size();
    // The padding of the last run is read too.
    layout = {max(layout.places, size.places + RowGroup::run_step),
              max(layout.weights, size.weights),
              max(layout.table_entries, static_cast<int>(outer.height * (outer.width + 1)))};
    slots = std::max({slots, size.groups, divide_up(size.halo_nodes, TileLayout::halo_per_thread)});
    const auto narrow = [](Index value) { return static_cast<std::uint16_t>(value); };
    tiling.tiles[count++] = {narrow(tile.y), narrow(tile.x), narrow(tile.height),
                             narrow(tile.width)};
  }
  if (slots > max_groups || layout.bytes() > limits.shared_per_block) return {};
  return TiledGraph{tiling,
                    {.name = {eigensolver_stage, "tiled_recurrence"},
                     .grid = {count, 1, 1},
                     .block = {round_up(slots * TileLayout::lanes, warp_size), 1},
                     .shared_bytes = layout.bytes(),
                     .cooperative = true}};
}

}  // namespace damascene::detail
