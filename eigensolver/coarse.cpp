#include "eigensolver/coarse.hpp"

#include <limits>

#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "eigensolver/coarse_ops.hpp"

namespace damascene::detail {
namespace {

struct Totals {
  Index aggregates = 0;
  Index entries = 0;
  Index most_in_a_cell = 0;
};

/// Gives each cell its place among the aggregates and among the matrix's entries.
Totals number_aggregates(View<Cell, 2> cells) {
  Totals totals;
  const Index width = cells.shape(1);
  std::vector<int> column_sums(width + cells_across - 1);
  const auto add_row = [&](Index y, int sign) {
    if (!within(y, cells.shape(0))) return;
    for (Index x = 0; x < width; ++x) column_sums[x + cell_reach] += sign * cells(y, x).aggregates;
  };
  for (Index y = 0; y < cell_reach; ++y) add_row(y, 1);
  for (Index y = 0; y < cells.shape(0); ++y) {
    add_row(y + cell_reach, 1);
    add_row(y - cell_reach - 1, -1);
    for (Index x = 0; x < width; ++x) {
      Cell& cell = cells(y, x);
      cell.row_length = 0;
      for (int column = 0; column < cells_across; ++column)
        cell.row_length += column_sums[x + column];
      cell.first_aggregate = totals.aggregates;
      cell.first_entry = totals.entries;
      totals.aggregates += cell.aggregates;
      totals.entries += Index{cell.aggregates} * cell.row_length;
      totals.most_in_a_cell = larger(totals.most_in_a_cell, cell.aggregates);
    }
  }
  require_range("eigensolver", "the number of links in the coarse graph",
                static_cast<double>(totals.entries), 1, std::numeric_limits<std::int32_t>::max());
  return totals;
}

}  // namespace

CoarseGraph::CoarseGraph(Context& context, const StencilOperator& fine)
    : cells_(context,
             {divide_up(fine.view().height, cell_side), divide_up(fine.view().width, cell_side)}),
      shares_(context, fine.root_degrees().shape()) {
  const Aggregation aggregation{cells_, shares_};
  for_each_pixel(context, cells_.shape(),
                 FindAggregates{fine.view(), fine.root_degrees(), aggregation});
  const Array<Cell, 2> host_cells = download(context, cells_);
  const Totals totals = number_aggregates(host_cells);
  copy(context, host_cells, cells_);

  rows_ = {context, {totals.aggregates}};
  entries_ = {context, {totals.entries}};
  matrix_ = {rows_.data(), entries_.data(), totals.aggregates};
  SumCoarseLinks sum_links{fine.view(), aggregation, entries_.data()};
  constexpr int reach = SumCoarseLinks::table_reach;
  for (int dy = -reach; dy <= reach; ++dy) {
    for (int dx = -reach; dx <= reach; ++dx) {
      sum_links.links_at[dy + reach][dx + reach] =
          in_stencil(dy, dx) ? fine.view().link(dy, dx) : -1;
    }
  }
  for_each(context, {cells_around, cells_.shape(0), cells_.shape(1)}, sum_links);
  for_each(context, {totals.most_in_a_cell, cells_.shape(0), cells_.shape(1)},
           CompactRows{cells_, matrix_});
}

void CoarseGraph::restrict_to(Context& context, BlockView fine, BlockView coarse) const {
  for_each(context, {cells_.shape(0), cells_.shape(1), fine.shape(1) / BlockPart::size},
           Restrict{{cells_, shares_}, fine, coarse});
}

void CoarseGraph::prolong(Context& context, BlockView coarse, float coarse_factor, Term term,
                          BlockView fine) const {
  for_each(context, {shares_.shape(0), shares_.shape(1), fine.shape(1) / BlockPart::size},
           Prolong{{cells_, shares_}, coarse, coarse_factor, term, fine});
}

}  // namespace damascene::detail
