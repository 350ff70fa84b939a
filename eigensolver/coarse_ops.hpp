#pragma once
#include "eigensolver/coarse.hpp"

namespace damascene::detail {

/// The stencil reaches two cells each way.
inline constexpr int cell_reach = 2;
inline constexpr int cells_across = 2 * cell_reach + 1;
inline constexpr int cells_around = cells_across * cells_across;

struct FindAggregates {
  static constexpr KernelName name{"eigensolver", "find_aggregates"};
  /// A link between neighbours is cut below this share of the cell's strongest one,
  static constexpr float least_share = 0.5F;
  /// or of the pixels' degrees: a slow mode may then differ between them.
  static constexpr float least_share_of_degree = 1e-3F;
  StencilView stencil;
  View<const float, 2> root_degrees;
  Aggregation aggregation;

  /// Marks the pixels that are joined to their right and to their lower neighbour.
  DAMASCENE_PORTABLE void find_strong_links(Index top, Index left,
                                            const float (&roots)[cell_pixels], unsigned& right,
                                            unsigned& down) const {
    float weights[2][cell_pixels] = {};
    float strongest = 0;
    DAMASCENE_UNROLL
    for (int pixel = 0; pixel < cell_pixels; ++pixel) {
      if (roots[pixel] == 0) continue;
      const float* links = stencil.pixel(top + pixel / cell_side, left + pixel % cell_side);
      if (pixel % cell_side < cell_side - 1) {
        weights[0][pixel] = links[stencil.link(0, 1)] * roots[pixel] * roots[pixel + 1];
      }
      if (pixel + cell_side < cell_pixels) {
        weights[1][pixel] = links[stencil.link(1, 0)] * roots[pixel] * roots[pixel + cell_side];
      }
      strongest = larger(strongest, larger(weights[0][pixel], weights[1][pixel]));
    }
    DAMASCENE_UNROLL
    for (int pixel = 0; pixel < cell_pixels; ++pixel) {
      const float least =
          larger(least_share * strongest, least_share_of_degree * roots[pixel] * roots[pixel]);
      right |= (weights[0][pixel] > least ? 1U : 0U) << pixel;
      down |= (weights[1][pixel] > least ? 1U : 0U) << pixel;
    }
  }

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index cell_y, Index cell_x) const {
    const Index top = cell_y * cell_side;
    const Index left = cell_x * cell_side;
    float roots[cell_pixels];
    unsigned unassigned = 0;
    DAMASCENE_UNROLL
    for (int pixel = 0; pixel < cell_pixels; ++pixel) {
      const Index y = top + pixel / cell_side;
      const Index x = left + pixel % cell_side;
      const bool exists = y < stencil.height && x < stencil.width;
      roots[pixel] = exists ? root_degrees(y, x) : 0.0F;
      unassigned |= (exists ? 1U : 0U) << pixel;
    }
    unsigned right = 0;
    unsigned down = 0;
    find_strong_links(top, left, roots, right, down);

    Cell cell{};
    for (; unassigned != 0; ++cell.aggregates) {
      unsigned piece = unassigned & (0U - unassigned);
      for (unsigned before = 0; piece != before;) {
        before = piece;
        piece |= (piece & right) << 1 | (piece >> 1 & right) | (piece & down) << cell_side |
                 (piece >> cell_side & down);
      }
      unassigned &= ~piece;
      float mass = 0;
      DAMASCENE_UNROLL
      for (int pixel = 0; pixel < cell_pixels; ++pixel) {
        if ((piece >> pixel & 1) != 0) mass += roots[pixel] * roots[pixel];
      }
      DAMASCENE_UNROLL
      for (int pixel = 0; pixel < cell_pixels; ++pixel) {
        if ((piece >> pixel & 1) == 0) continue;
        cell.pieces |= static_cast<std::uint64_t>(cell.aggregates) << (4 * pixel);
        aggregation.shares(top + pixel / cell_side, left + pixel % cell_side) =
            roots[pixel] / sqrtf(mass);
      }
    }
    aggregation.cells(cell_y, cell_x) = cell;
  }
};

/// Sums the links from one cell to one of the cells around it. Each of the first cell's rows has a
/// slot for every aggregate around, and no other thread writes these, so the order of sums is
/// fixed.
struct SumCoarseLinks {
  static constexpr KernelName name{"eigensolver", "sum_coarse_links"};
  StencilView stencil;
  Aggregation aggregation;
  SparseEntry* entries;
  /// `stencil.link` for a square just wider than the stencil, and -1 outside the stencil.
  static constexpr int table_reach = stencil_radius + 1;
  Index links_at[2 * table_reach + 1][2 * table_reach + 1];

  DAMASCENE_PORTABLE const Cell* neighbour(Index cell_y, Index cell_x, Index which) const {
    const Index y = cell_y + which / cells_across - cell_reach;
    const Index x = cell_x + which % cells_across - cell_reach;
    const View<Cell, 2>& cells = aggregation.cells;
    return within(y, cells.shape(0)) && within(x, cells.shape(1)) ? &cells(y, x) : nullptr;
  }

  DAMASCENE_PORTABLE void operator()(Index which, Index cell_y, Index cell_x) const {
    if (neighbour(cell_y, cell_x, which) == nullptr) return;
    const Cell from = aggregation.cells(cell_y, cell_x);
    const Cell to = *neighbour(cell_y, cell_x, which);
    SparseEntry* slots = entries + from.first_entry;
    for (Index earlier = 0; earlier < which; ++earlier) {
      if (const Cell* cell = neighbour(cell_y, cell_x, earlier)) slots += cell->aggregates;
    }

    const int shift_y = (static_cast<int>(which) / cells_across - cell_reach) * cell_side;
    const int shift_x = (static_cast<int>(which) % cells_across - cell_reach) * cell_side;
    const Index top = cell_y * cell_side;
    const Index left = cell_x * cell_side;
    for (int row = 0; row < from.aggregates; ++row) {
      float links[cell_pixels] = {};  // From this piece to each of the other cell's pixels.
      for (int pixel = 0; pixel < cell_pixels; ++pixel) {
        if (from.piece_of(pixel) != row) continue;
        add_links(top + pixel / cell_side, left + pixel % cell_side, shift_y - pixel / cell_side,
                  shift_x - pixel % cell_side, links);
      }
      DAMASCENE_UNROLL
      for (int target = 0; target < cell_pixels; ++target) {
        links[target] *=
            share(top + shift_y + target / cell_side, left + shift_x + target % cell_side);
      }
      for (int piece = 0; piece < to.aggregates; ++piece) {
        float sum = 0;
        DAMASCENE_UNROLL
        for (int target = 0; target < cell_pixels; ++target)
          sum += to.piece_of(target) == piece ? links[target] : 0.0F;
        slots[row * from.row_length + piece] = {
            static_cast<std::int32_t>(to.first_aggregate + piece), sum};
      }
    }
  }

  DAMASCENE_PORTABLE float share(Index y, Index x) const {
    return y < stencil.height && x < stencil.width ? aggregation.shares(y, x) : 0.0F;
  }

  /// The other cell's first pixel lies at (`first_dy`, `first_dx`) from (y, x).
  DAMASCENE_PORTABLE void add_links(Index y, Index x, int first_dy, int first_dx,
                                    float (&links)[cell_pixels]) const {
    const auto gap = [](int first) { return larger(larger(first, 1 - cell_side - first), 0); };
    if (y >= stencil.height || x >= stencil.width || !in_stencil(gap(first_dy), gap(first_dx)))
      return;
    const float own = aggregation.shares(y, x);
    DAMASCENE_UNROLL
    for (int target = 0; target < cell_pixels; ++target) {
      const int dy = first_dy + target / cell_side;
      const int dx = first_dx + target % cell_side;
      // Without a branch, so that the loads overlap.
      const Index link = links_at[smaller(larger(dy, -table_reach), table_reach) + table_reach]
                                 [smaller(larger(dx, -table_reach), table_reach) + table_reach];
      links[target] += (link < 0 ? 0.0F : own) * stencil.pixel(y, x)[larger(link, 0)];
    }
  }
};

/// Moves each row's used slots to its front.
struct CompactRows {
  static constexpr KernelName name{"eigensolver", "compact_rows"};
  View<const Cell, 2> cells;
  SparseView matrix;

  DAMASCENE_PORTABLE void operator()(Index piece, Index cell_y, Index cell_x) const {
    const Cell cell = cells(cell_y, cell_x);
    if (piece >= cell.aggregates) return;
    SparseRow row{cell.first_entry + static_cast<std::uint32_t>(piece) * cell.row_length, 0};
    SparseEntry* slots = matrix.entries + row.first;
    for (int slot = 0; slot < cell.row_length; ++slot) {
      const SparseEntry entry = slots[slot];
      if (entry.weight > 0) slots[row.count++] = entry;
    }
    matrix.rows[cell.first_aggregate + piece] = row;
  }
};

/// Four of a node's values.
struct alignas(16) BlockPart {
  static constexpr int size = 4;
  float values[size];

  static DAMASCENE_PORTABLE BlockPart& at(float* block, Index node, Index width, Index part) {
    return *reinterpret_cast<BlockPart*>(block + node * width + part * size);
  }
  DAMASCENE_PORTABLE void add(float factor, const BlockPart& other) {
    for (int i = 0; i < size; ++i) values[i] += factor * other.values[i];
  }
};

struct Restrict {
  static constexpr KernelName name{"eigensolver", "restrict"};
  Aggregation aggregation;
  BlockView fine;
  BlockView coarse;

  DAMASCENE_PORTABLE void operator()(Index cell_y, Index cell_x, Index part) const {
    const Cell cell = aggregation.cells(cell_y, cell_x);
    const Shape<2>& size = aggregation.shares.shape();
    for (int piece = 0; piece < cell.aggregates; ++piece) {
      BlockPart sum{};
      DAMASCENE_UNROLL
      for (int pixel = 0; pixel < cell_pixels; ++pixel) {
        const Index y = cell_y * cell_side + pixel / cell_side;
        const Index x = cell_x * cell_side + pixel % cell_side;
        if (cell.piece_of(pixel) != piece || y >= size[0] || x >= size[1]) continue;
        sum.add(aggregation.shares(y, x),
                BlockPart::at(fine.data(), y * size[1] + x, fine.shape(1), part));
      }
      BlockPart::at(coarse.data(), cell.first_aggregate + piece, coarse.shape(1), part) = sum;
    }
  }
};

struct Prolong {
  static constexpr KernelName name{"eigensolver", "prolong"};
  Aggregation aggregation;
  BlockView coarse;
  float coarse_factor;
  Term term;
  BlockView fine;

  DAMASCENE_PORTABLE void operator()(Index y, Index x, Index part) const {
    const Cell& cell = aggregation.cells(y / cell_side, x / cell_side);
    const Index aggregate =
        cell.first_aggregate +
        cell.piece_of(static_cast<int>(y % cell_side * cell_side + x % cell_side));
    const Index node = y * aggregation.shares.shape(1) + x;
    const Index width = fine.shape(1);
    BlockPart sum{};
    sum.add(coarse_factor * aggregation.shares(y, x),
            BlockPart::at(coarse.data(), aggregate, width, part));
    if (term.block != nullptr)
      sum.add(term.factor, BlockPart::at(const_cast<float*>(term.block), node, width, part));
    BlockPart::at(fine.data(), node, width, part) = sum;
  }
};

}  // namespace damascene::detail
