// A GPU divides the coarse graph into rectangles of cells, one for each multiprocessor. A tile
// stays in shared memory for a whole recurrence, and waits only for the tiles around it.
#pragma once
#include <optional>

#include "core/launch_plan.hpp"
#include "product.hpp"

namespace damascene::detail {

/// A `RowGroup` is a few consecutive rows of the matrix. They share most of their columns, so each
/// value of x that a thread reads serves all of them.
struct RowGroup {
  static constexpr int max_rows = 4;
  /// A run's weights are padded with zeros to a multiple of this.
  static constexpr int run_step = 3;

  /// A `Run` is consecutive nodes. The first one has this `place` among those that its tile holds.
  struct Run {
    int first_node, place, length;
  };

  Run rows;
  Run columns[3];  ///< They lie in the row of cells above, in the same one, and in the one below.
  bool is_on_rim;  ///< Another tile reads some of its rows.

  /// Counts the padded columns, each of which has a weight for every row.
  constexpr int weights() const {
    int count = 0;
    for (const Run& run : columns) count += round_up(run.length, run_step);
    return count;
  }
};

struct CoarseTile {
  std::uint16_t y, x, height, width;
};

/// A `TileMap` numbers a tile's groups and its halo, and gives each node that it holds a place.
class TileMap {
 public:
  /// `first_nodes` has a row for each of `outer`'s, with each cell's first node and the row's end.
  constexpr TileMap(const Rect& tile, const Rect& outer, const std::int32_t* first_nodes, int pitch)
      : first_nodes_(first_nodes),
        pitch_(pitch),
        height_(static_cast<int>(outer.height)),
        width_(static_cast<int>(outer.width)),
        top_(static_cast<int>(tile.y - outer.y)),
        bottom_(static_cast<int>(tile.y - outer.y + tile.height)),
        left_(static_cast<int>(tile.x - outer.x)),
        right_(static_cast<int>(tile.x - outer.x + tile.width)) {}

  /// Returns a group without rows if the tile has no more.
  constexpr RowGroup group(int number) const {
    int y = top_, place = top_ > 0 ? length(0) : 0;
    for (; y < bottom_ && number >= groups_in(y); place += length(y++)) number -= groups_in(y);
    if (y == bottom_) return {};
    const int first = row(y)[left_] + number * RowGroup::max_rows;
    const int end = min(first + RowGroup::max_rows, row(y)[right_]);
    int first_x = left_;
    while (row(y)[first_x + 1] <= first) ++first_x;
    int end_x = first_x + 1;
    while (row(y)[end_x] < end) ++end_x;

    RowGroup found{{first, place + first - row(y)[0], end - first}};
    found.is_on_rim = y == top_ || y == bottom_ - 1 || first_x == left_ || end_x == right_;
    DAMASCENE_UNROLL
    for (int dy = -1; dy <= 1; ++dy) {
      if (!within(y + dy, height_)) continue;
      const std::int32_t* nodes = row(y + dy);
      const int start = nodes[max(first_x - 1, 0)];
      const int row_place = dy < 0 ? place - length(y - 1) : place + dy * length(y);
      found.columns[dy + 1] = {start, row_place + start - nodes[0],
                               nodes[min(end_x + 1, width_)] - start};
    }
    return found;
  }

  /// Returns a run of one node that another tile owns, or of none if the halo has no more.
  constexpr RowGroup::Run halo_node(int number) const {
    for (int y = 0, place = 0; y < height_; place += length(y++)) {
      const int own = y >= top_ && y < bottom_ ? row(y)[right_] - row(y)[left_] : 0;
      if (number < length(y) - own) {
        if (number >= row(y)[left_] - row(y)[0]) number += own;
        return {row(y)[0] + number, place + number, 1};
      }
      number -= length(y) - own;
    }
    return {};
  }

  struct Size {
    int places, groups, halo_nodes;
    int weights;  ///< The groups have no more than this.
  };
  Size size() const;

 private:
  constexpr const std::int32_t* row(int y) const { return first_nodes_ + Index{y} * pitch_; }
  constexpr int length(int y) const { return row(y)[width_] - row(y)[0]; }
  constexpr int groups_in(int y) const {
    return divide_up(row(y)[right_] - row(y)[left_], RowGroup::max_rows);
  }

  const std::int32_t* first_nodes_;
  int pitch_, height_, width_, top_, bottom_, left_, right_;
};

/// `TileLayout` places two steps' values as [step][place][lane], the weights and the map's table.
struct TileLayout {
  /// Each of a group's lanes takes every eighth column. With a fourth word, that makes one load.
  static constexpr int lanes = block_step, columns_per_lane = 3, lane_bytes = 16;
  static constexpr int max_width = lanes * columns_per_lane, node_bytes = lanes * lane_bytes;
  static constexpr int max_threads = 512, halo_per_thread = 4;

  int places = 0, weights = 0, table_entries = 0;

  constexpr int values_at(int step) const { return step % 2 * places * node_bytes; }
  constexpr int weights_at() const { return 2 * values_at(1); }
  /// This counts the weights that the groups have taken.
  constexpr int counter_at() const {
    return weights_at() + weights * RowGroup::max_rows * int{sizeof(float)};
  }
  constexpr int table_at() const { return counter_at() + lane_bytes; }
  constexpr std::size_t bytes() const { return table_at() + table_entries * sizeof(std::int32_t); }
};

/// A `Tiling` is small enough to be a kernel's argument.
struct Tiling {
  static constexpr int max_tiles = 160;

  Shape<2> cells;
  View<const std::uint32_t, 1> first_nodes;  ///< Each cell's lies in the GPU's memory.
  TileLayout layout;
  CoarseTile tiles[max_tiles];

  constexpr Rect rect(Index tile) const {
    return {tiles[tile].y, tiles[tile].x, tiles[tile].height, tiles[tile].width};
  }
};

struct TiledGraph {
  Tiling tiling;
  LaunchPlan launch;
};

/// Returns the most nodes that the tiles of a GPU can hold.
Index max_tiled_nodes(const DeviceLimits& limits);

/// Returns the bytes of the nodes' mailboxes.
inline Index mailbox_bytes(Index nodes) {
  return nodes * 2 * TileLayout::node_bytes;
}

/// Plans the tiles from each cell's number of aggregates, if they fit the GPU. The caller then
/// sets `first_nodes`.
std::optional<TiledGraph> plan_tiles(View<const std::uint8_t, 2> aggregates,
                                     const DeviceLimits& limits);

}  // namespace damascene::detail
