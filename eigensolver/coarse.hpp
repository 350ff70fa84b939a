// The coarse graph. Its nodes are aggregates: the pieces into which a 4x4 cell of pixels falls when
// its weak links are cut. They follow the contours, which a regular grid would average away.
#pragma once
#include "eigensolver/sparse.hpp"
#include "eigensolver/stencil.hpp"

namespace damascene::detail {

inline constexpr int cell_side = 4;
inline constexpr int cell_pixels = cell_side * cell_side;

struct Cell {
  std::uint64_t pieces;  ///< Four bits for each pixel in row order.
  std::uint32_t first_aggregate;
  std::uint32_t first_entry;
  std::int32_t aggregates;
  std::int32_t row_length;  ///< The aggregates of all cells that the stencil reaches from here.

  constexpr int piece_of(int pixel) const { return static_cast<int>(pieces >> (4 * pixel) & 15); }
};

/// The prolongation P has orthonormal columns, and the coarse operator is P^T A P.
struct Aggregation {
  View<Cell, 2> cells;
  View<float, 2> shares;  ///< Each pixel's one entry in P.
};

class CoarseGraph {
 public:
  /// Waits.
  CoarseGraph(Context& context, const StencilOperator& fine);

  const SparseView& matrix() const { return matrix_; }
  /// coarse = P^T fine.
  void restrict_to(Context& context, BlockView fine, BlockView coarse) const;
  /// fine = coarse_factor P coarse + term.
  void prolong(Context& context, BlockView coarse, float coarse_factor, Term term,
               BlockView fine) const;

 private:
  Array<Cell, 2> cells_;
  Array<float, 2> shares_;
  Array<SparseRow, 1> rows_;
  Array<SparseEntry, 1> entries_;
  SparseView matrix_{};
};

}  // namespace damascene::detail
