#include "csr.hpp"

#include <fmt/format.h>

#include "block_ops.hpp"
#include "chebyshev.hpp"
#include "core/for_each.hpp"
#include "csr_ops.hpp"

namespace damascene::detail {
namespace {

void require_no_faults(Context& context, View<const CsrFaults, 1> faults) {
  const CsrFaults found = download_vector(context, faults)[0];
  for (const auto& [row, cause] :
       {std::pair(found.row_start, "row_starts must ascend from 0 to the number of links"),
        {found.column, "the columns must be nodes, and strictly ascend"},
        {found.weight, "the weights must be finite and not negative"},
        {found.symmetry, "the matrix must be symmetric; add it to its transpose"}}) {
    if (row != 0) throw InvalidArgument(fmt::format("eigensolver: at row {}, {}", row - 1, cause));
  }
}

}  // namespace

CsrOperator::CsrOperator(Context& context, const CsrGraph& graph)
    : root_degrees_(context, {graph.row_starts.size() - 1}),
      rows_(context, root_degrees_.shape()),
      entries_(context, {graph.columns.size() + rows_.size()}),
      matrix_{rows_.data(), entries_.data(), rows_.size(), entries_.size()} {
  const auto faults = zeros<CsrFaults, 1>(context, {1});
  const Array<float, 1> added_loops(context, rows_.shape());
  for_each_pixel(context, {1, rows_.size()},
                 SumCsrDegrees{graph, root_degrees_, added_loops, faults.data()});
  require_no_faults(context, faults);
  for_each_pixel(context, {1, rows_.size()},
                 NormaliseCsr{graph, root_degrees_, added_loops, matrix_, faults.data()});
  require_no_faults(context, faults);
}

View<const float, 2> CsrOperator::root_degrees() const {
  return as_stack(root_degrees_.view());
}

void CsrOperator::apply(Context& context, const Product& product) const {
  for_each_pixel(context, {matrix_.nodes, product.width}, SparseProduct{matrix_, product});
}

void CsrOperator::guess(Context& context, std::uint64_t seed, Block& block,
                        Block& /*spare*/) const {
  for_each_pixel(context, block.shape(), FillColumns{block, 0, seed});
}

void CsrOperator::precondition(Context& context, double largest_wanted, BlockView residuals,
                               Block& correction, Block& /*spare*/) const {
  correction = solve_roughly(context, matrix_, largest_wanted, largest_eigenvalue, residuals);
}

}  // namespace damascene::detail
