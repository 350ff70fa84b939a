// A GPU divides the coarse graph into rectangles of cells, one for each multiprocessor. A tile
// stays in shared memory for a whole recurrence, and waits only for the tiles around it.
#pragma once
#include <optional>
#include <vector>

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
    std::int32_t first_node;
    std::uint16_t place, length;
  };

  Run rows;
  Run columns[3];  ///< They lie in the row of cells above, in the same one, and in the one below.
  std::uint16_t first_weight;  ///< This counts columns, each with a weight for every row.
  bool is_on_rim;              ///< Another tile reads some of its rows.
};

struct HaloNode {
  std::int32_t node, place;
};

struct CoarseTile {
  std::int32_t first_group, groups, first_halo_node, halo_nodes;
};

/// `TileLayout` places two steps' values as [step][place][lane], the weights and the halo's list.
struct TileLayout {
  /// Each of a group's lanes takes every eighth column. With a fourth word, that makes one load.
  static constexpr int lanes = block_step, columns_per_lane = 3, lane_bytes = 16;
  static constexpr int max_width = lanes * columns_per_lane;
  static constexpr int max_threads = 640;

  int places = 0, weights = 0, halo_nodes = 0, groups = 0;

  constexpr int values_at(int step) const { return step % 2 * places * lanes * lane_bytes; }
  constexpr int weights_at() const { return 2 * values_at(1); }
  constexpr int halo_at() const {
    return weights_at() + weights * RowGroup::max_rows * int{sizeof(float)};
  }
  constexpr std::size_t bytes() const { return halo_at() + halo_nodes * sizeof(HaloNode); }
};

struct TilePlan {
  TileLayout layout;
  LaunchPlan launch;
  std::vector<CoarseTile> tiles;
  std::vector<RowGroup> groups;
  std::vector<HaloNode> halo;
};

/// Returns the most nodes that the tiles of a GPU can hold.
Index max_tiled_nodes(const DeviceLimits& limits);
/// Returns what a tiled graph takes beside its matrix, while a recurrence runs.
Index tiled_graph_bytes(Index nodes);

/// Plans the tiles from each cell's number of aggregates, if they fit the GPU.
std::optional<TilePlan> plan_tiles(View<const std::uint8_t, 2> aggregates,
                                   const DeviceLimits& limits);

/// A `TiledGraph` holds a plan's lists in the GPU's memory.
struct TiledGraph {
  TiledGraph(Context& context, const TilePlan& plan);

  TileLayout layout;
  LaunchPlan launch;
  Array<CoarseTile, 1> tiles;
  Array<RowGroup, 1> groups;
  Array<HaloNode, 1> halo;
};

}  // namespace damascene::detail
