// The coarse graph's nodes are aggregates: the strongly linked pieces of 4x4 cells of pixels. They
// follow the contours, which a regular grid would average away.
#pragma once
#include "coarse_tiles.hpp"
#include "sparse.hpp"
#include "stencil.hpp"

namespace damascene::detail {

inline constexpr int cell_side = 4;
inline constexpr int cell_pixels = cell_side * cell_side;

/// Calls `visit(pixel)` for a cell's pixels in row order, unrolled.
template <class Visit>
DAMASCENE_PORTABLE void for_pixels(const Visit& visit) {
  DAMASCENE_UNROLL
  for (int pixel = 0; pixel < cell_pixels; ++pixel) visit(pixel);
}

struct Cell {
  /// Four bits per pixel, in row order, number its aggregate within the cell.
  std::uint64_t pieces;
  std::uint32_t first_aggregate;
  std::uint32_t first_entry;
  std::int32_t aggregates;
  std::int32_t row_length;  ///< `row_length` counts the aggregates in the surrounding 3x3 cells.

  constexpr int piece_of(int pixel) const { return static_cast<int>(pieces >> (4 * pixel) & 15); }
  constexpr void set_piece(int pixel, int piece) {
    pieces ^= static_cast<std::uint64_t>(piece ^ piece_of(pixel)) << (4 * pixel);
  }
};

/// The prolongation P has orthonormal columns, and the coarse operator is nearly P^T A P.
struct Aggregation {
  View<Cell, 2> cells;
  View<float, 2> p_entries;  ///< Each pixel has one nonzero entry in P.
};

struct CoarseSize {
  Index aggregates = 0;
  Index entries = 0;
};

/// A `Census` holds all that the host must know to finish the coarse graph, for one wait.
struct Census {
  CoarseSize size;
  std::uint64_t last_bad_pixel = 0;
  /// A GPU that might hold the graph in tiles gives each cell's number of aggregates.
  Array<std::uint8_t, 2> aggregates;
};

// `number_cells` sets each cell's first aggregate and first matrix entry, and waits for the device.
namespace cpu {
Census number_cells(Context& context, View<Cell, 2> cells, const std::uint64_t* last_bad_pixel);
}
namespace cuda {
Census number_cells(Context& context, View<Cell, 2> cells, const std::uint64_t* last_bad_pixel);
}

class CoarseGraph {
 public:
  /// Builds the coarse graph, and waits for the device.
  /// @throws InvalidArgument if the fine graph has a bad weight.
  CoarseGraph(Context& context, const StencilOperator& fine);

  /// Estimates the size for the graph of an image. See `stencil_solver_bytes` for `density`.
  static CoarseSize expected_size(const Shape<2>& fine, Index density);
  /// Returns the bytes that a coarse graph of this size holds.
  static Index bytes(const Shape<2>& fine, const CoarseSize& size);

  Index nodes() const { return matrix_.nodes; }
  /// A recurrence with the matrix may overwrite `spare`.
  SparseView matrix(BlockView spare) const;
  /// Computes coarse = P^T fine.
  void restrict_to(Context& context, BlockView fine, BlockView coarse) const;
  /// Computes fine = coarse_factor P coarse + term.
  void prolong(Context& context, BlockView coarse, float coarse_factor, Term term,
               BlockView fine) const;

 private:
  Array<Cell, 2> cells_;
  Array<float, 2> p_entries_;
  Array<SparseRow, 1> rows_;
  Array<SparseEntry, 1> entries_;
  std::optional<TiledGraph> tiled_;
  SparseView matrix_{};
};

}  // namespace damascene::detail
