#pragma once
#include <damascene/eigensolver.hpp>

#include "laplacian.hpp"
#include "sparse.hpp"

namespace damascene::detail {

/// Any graph's operator. It has no grid to coarsen, so the preconditioner is a polynomial in
/// itself.
class CsrOperator : public Laplacian {
 public:
  /// Waits. @throws InvalidArgument that names a bad row.
  CsrOperator(Context& context, const CsrGraph& graph);

  View<const float, 2> root_degrees() const override;
  void apply(Context& context, const Product& product) const override;
  void guess(Context& context, std::uint64_t seed, Block& block, Block& spare) const override;
  void precondition(Context& context, double largest_wanted, BlockView residuals, Block& correction,
                    Block& spare) const override;

 private:
  Array<float, 1> root_degrees_;
  Array<SparseRow, 1> rows_;
  Array<SparseEntry, 1> entries_;
  SparseView matrix_;
};

}  // namespace damascene::detail
