#pragma once
#include <damascene/eigensolver.hpp>

#include "laplacian.hpp"
#include "sparse.hpp"

namespace damascene::detail {

/// `CsrOperator` is the Laplacian of an arbitrary graph. It has no grid to coarsen, so its
/// preconditioner is a polynomial in the Laplacian itself.
class CsrOperator : public Laplacian {
 public:
  /// Checks and normalises the graph, and waits for the device.
  /// @throws InvalidArgument if a row is bad. The message names the row.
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
