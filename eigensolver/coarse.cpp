#include "coarse.hpp"

#include <limits>

#include "aggregate_ops.hpp"
#include "coarse_ops.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/workspace.hpp"

namespace damascene::detail {

Census cpu::number_cells(Context& /*context*/, View<Cell, 2> cells,
                         const std::uint64_t* last_bad_pixel) {
  CoarseSize size;
  for (Cell& cell : std::span(cells.data(), cells.size())) {
    cell.first_aggregate = size.aggregates;
    cell.first_entry = size.entries;
    size.aggregates += cell.aggregates;
    size.entries += Index{cell.aggregates} * cell.row_length;
  }
  return {size, *last_bad_pixel};
}

CoarseGraph::CoarseGraph(Context& context, const StencilOperator& fine)
    : cells_(context,
             {divide_up(fine.view().height, cell_side), divide_up(fine.view().width, cell_side)}),
      p_entries_(context, fine.root_degrees().shape()) {
  const Aggregation aggregation{cells_, p_entries_};
  // With a plane for each row, these few threads spread over more of a GPU.
  for_each(context, {cells_.shape(0), 1, cells_.shape(1)},
           FindAggregates{fine.view(), fine.root_degrees(), aggregation});
  for_each_pixel(context, cells_.shape(), CountSlots{cells_});
  const Census census = DAMASCENE_DISPATCH(number_cells, context, cells_, fine.last_bad_pixel());
  const CoarseSize& size = census.size;
  fine.require_valid_weights(census.last_bad_pixel);
  require_range("eigensolver", "the number of links in the coarse graph",
                static_cast<double>(size.entries), 1, std::numeric_limits<std::int32_t>::max());

  rows_ = {context, {size.aggregates}};
  entries_ = {context, {size.entries}};
  matrix_ = {rows_.data(), entries_.data(), size.aggregates, size.entries};
  const Array<float, 1> root_masses(context, {size.aggregates});
  for_each(context, {SumCoarseLinks::planes, cells_.shape(0), cells_.shape(1)},
           SumCoarseLinks{fine.view(), fine.root_degrees(), aggregation, entries_.data(),
                          root_masses.data()});
  for_each(context, {cell_pixels, cells_.shape(0), cells_.shape(1)},
           FinishRows{cells_, root_masses.data(), matrix_});

  // The host plans while the GPU sums the links.
  if (census.aggregates.empty()) return;
  tiled_ = plan_tiles(census.aggregates, *executor_of(context).gpu_limits());
  if (!tiled_) return;
  constexpr Index cell_words = sizeof(Cell) / sizeof(std::uint32_t);
  tiled_->tiling.first_nodes = {
      &cells_.data()->first_aggregate, {cells_.size()}, {cell_words}, Memory::device};
}

SparseView CoarseGraph::matrix(BlockView spare) const {
  SparseView view = matrix_;
  if (tiled_ && mailbox_bytes(view.nodes) <= spare.size() * Index{sizeof(float)}) {
    view.tiled = &*tiled_;
    view.mail = spare.data();
  }
  return view;
}

CoarseSize CoarseGraph::expected_size(const Shape<2>& fine, Index density) {
  // An aggregate is linked to all those in the 3x3 cells around it, and at worst each pixel is one.
  constexpr Index max_links = Index{9} * cell_pixels;
  // This estimate is no strict bound, but it holds for photographs and their mosaics. A small grid
  // that was pooled can be contours all over, so it gets a fixed allowance on top.
  const Index pixels = fine[0] * fine[1];
  const Index allowance = density > 1 ? 400'000 : 0;
  const Index entries =
      min(min(15 + 7 * density, max_links) * pixels + allowance, max_links * pixels);
  // The entries grow with the square of the aggregates in a cell.
  const double fraction =
      std::sqrt(static_cast<double>(entries) / static_cast<double>(max_links * pixels));
  return {std::llround(fraction * static_cast<double>(pixels)), entries};
}

Index CoarseGraph::bytes(const Shape<2>& fine, const CoarseSize& size) {
  return plane_bytes<Cell>({divide_up(fine[0], cell_side), divide_up(fine[1], cell_side)}) +
         plane_bytes(fine) + plane_bytes<SparseRow>({1, size.aggregates}) +
         plane_bytes<SparseEntry>({1, size.entries});
}

void CoarseGraph::restrict_to(Context& context, BlockView fine, BlockView coarse) const {
  for_each(context, {cells_.shape(0), cells_.shape(1), fine.shape(1) / BlockPart::size},
           Restrict{{cells_, p_entries_}, fine, coarse});
}

void CoarseGraph::prolong(Context& context, BlockView coarse, float coarse_factor, Term term,
                          BlockView fine) const {
  for_each(context, {cells_.shape(0), p_entries_.shape(1), fine.shape(1) / BlockPart::size},
           Prolong{{cells_, p_entries_}, coarse, coarse_factor, term, fine});
}

}  // namespace damascene::detail
