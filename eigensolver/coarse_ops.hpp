// These functors build the coarse matrix. An aggregate's row has a slot for each aggregate in the
// surrounding 3x3 cells.
#pragma once
#include "coarse.hpp"

namespace damascene::detail {

/// A `Neighbourhood` numbers the 3x3 cells around one cell in row order.
struct Neighbourhood {
  static constexpr int size = 9;
  static constexpr int centre = size / 2;
  const View<Cell, 2>& cells;
  Index y, x;

  /// Returns how many slots the neighbours before `which` take.
  DAMASCENE_PORTABLE int slots_before(int which) const {
    int slots = 0;
    DAMASCENE_UNROLL
    for (int other = 0; other < size; ++other) {
      if (other < which && has(other)) slots += cells(y + dy(other), x + dx(other)).aggregates;
    }
    return slots;
  }

  DAMASCENE_PORTABLE bool has(int which) const {
    return within(y + dy(which), cells.shape(0)) && within(x + dx(which), cells.shape(1));
  }
  static constexpr int dy(int which) { return which / 3 - 1; }
  static constexpr int dx(int which) { return which % 3 - 1; }
};

struct CountSlots {
  static constexpr KernelName name{"eigensolver", "count_slots"};
  View<Cell, 2> cells;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    cells(y, x).row_length = Neighbourhood{cells, y, x}.slots_before(Neighbourhood::size);
  }
};

/// `SumCoarseLinks` sums the links from a cell to itself or to a later neighbour, one per plane,
/// and fills both cells' slots. No other thread writes these, so the order of summation is fixed.
struct SumCoarseLinks {
  static constexpr KernelName name{"eigensolver", "sum_coarse_links"};
  static constexpr int planes = Neighbourhood::size - Neighbourhood::centre;
  StencilView stencil;
  View<const float, 2> root_degrees;
  Aggregation aggregation;
  SparseEntry* entries;
  float* root_masses;

  DAMASCENE_PORTABLE void operator()(Index plane, Index cell_y, Index cell_x) const {
    constexpr int centre = Neighbourhood::centre;
    if (plane == 0) sum_links<centre>(cell_y, cell_x);
    if (plane == 1) sum_links<centre + 1>(cell_y, cell_x);
    if (plane == 2) sum_links<centre + 2>(cell_y, cell_x);
    if (plane == 3) sum_links<centre + 3>(cell_y, cell_x);
    if (plane == 4) sum_links<centre + 4>(cell_y, cell_x);
  }

  DAMASCENE_PORTABLE void load_p_entries(Index cell_y, Index cell_x,
                                         float (&p_entries)[cell_pixels]) const {
    for_pixels([&](int pixel) {
      const Index y = cell_y * cell_side + pixel / cell_side;
      const Index x = cell_x * cell_side + pixel % cell_side;
      p_entries[pixel] =
          y < stencil.height && x < stencil.width ? aggregation.p_entries(y, x) : 0.0F;
    });
  }

  template <int Which>
  DAMASCENE_PORTABLE void sum_links(Index cell_y, Index cell_x) const {
    constexpr int down = Neighbourhood::dy(Which);
    constexpr int across = Neighbourhood::dx(Which);
    const Neighbourhood here{aggregation.cells, cell_y, cell_x};
    const Neighbourhood there{aggregation.cells, cell_y + down, cell_x + across};
    if (!here.has(Which)) return;
    const Cell from = aggregation.cells(here.y, here.x);
    const Cell to = aggregation.cells(there.y, there.x);
    SparseEntry* slots = entries + from.first_entry + here.slots_before(Which);
    SparseEntry* mirrored =
        entries + to.first_entry + there.slots_before(Neighbourhood::size - 1 - Which);
    float from_p_entries[cell_pixels];
    float to_p_entries[cell_pixels];
    load_p_entries(here.y, here.x, from_p_entries);
    load_p_entries(there.y, there.x, to_p_entries);

    const Index top = cell_y * cell_side;
    const Index left = cell_x * cell_side;
    for (int row = 0; row < from.aggregates; ++row) {
      // `links` sums the weights from this aggregate to each of the other cell's pixels.
      float links[cell_pixels] = {};
      float root_mass = 0;
      for_pixels([&](int source) DAMASCENE_INLINED {
        const Index y = top + source / cell_side;
        const Index x = left + source % cell_side;
        // Other pixels are masked by a factor of 0, not by a branch, so that the loads overlap.
        const float p_entry = from.piece_of(source) == row ? from_p_entries[source] : 0.0F;
        if (Which == Neighbourhood::centre && p_entry > 0)
          root_mass += p_entry * root_degrees(y, x);
        for_pixels([&](int target) DAMASCENE_INLINED {
          const int dy = down * cell_side + target / cell_side - source / cell_side;
          const int dx = across * cell_side + target % cell_side - source % cell_side;
          if (in_stencil(dy, dx))
            links[target] += p_entry * stencil.pixel(y, x)[stencil.link(dy, dx)];
        });
      });
      if (Which == Neighbourhood::centre) root_masses[from.first_aggregate + row] = root_mass;
      for (int piece = 0; piece < to.aggregates; ++piece) {
        float sum = 0;
        for_pixels([&](int target) DAMASCENE_INLINED {
          sum += to.piece_of(target) == piece ? links[target] * to_p_entries[target] : 0.0F;
        });
        slots[row * from.row_length + piece] = {
            static_cast<std::int32_t>(to.first_aggregate + piece), sum};
        mirrored[piece * to.row_length + row] = {
            static_cast<std::int32_t>(from.first_aggregate + row), sum};
      }
    }
  }
};

/// Only the stencil's four tips reach past the neighbouring cells. Dropping those links shortens
/// the rows, and `FinishRows` adds their weight to the diagonal, which keeps the eigenvalue 0.
struct FinishRows {
  static constexpr KernelName name{"eigensolver", "finish_rows"};
  View<Cell, 2> cells;
  const float* root_masses;
  SparseView matrix;

  DAMASCENE_PORTABLE void operator()(Index piece, Index cell_y, Index cell_x) const {
    const Cell cell = cells(cell_y, cell_x);
    if (piece >= cell.aggregates) return;
    const Index node = cell.first_aggregate + piece;
    const auto first = static_cast<std::uint32_t>(cell.first_entry + piece * cell.row_length);
    SparseEntry* slots = matrix.entries + first;
    const Index own =
        Neighbourhood{cells, cell_y, cell_x}.slots_before(Neighbourhood::centre) + piece;
    float outflow = 0;
    for (int slot = 0; slot < cell.row_length; ++slot)
      outflow += (slot == own ? 0.0F : slots[slot].weight) * root_masses[slots[slot].node];
    slots[own].weight = 1 - outflow / root_masses[node];
    // Small aggregates are often out of each other's reach.
    std::uint32_t count = 0;
    for (int slot = 0; slot < cell.row_length; ++slot) {
      if (const SparseEntry link = slots[slot]; link.weight != 0) slots[count++] = link;
    }
    matrix.rows[node] = {first, count};
  }
};

}  // namespace damascene::detail
