#pragma once
#include "eigensolver/coarse.hpp"
#include "eigensolver/stencil.hpp"

namespace damascene::detail {

/// The grid's operator together with what its coarse graph gives an iterative solver: a start and
/// a preconditioner. `spare` is scratch of the other blocks' shape.
class TwoLevelOperator {
 public:
  TwoLevelOperator(Context& context, const StencilGraph& graph)
      : fine_(context, graph), coarse_(context, fine_) {}

  const StencilOperator& fine() const { return fine_; }

  /// Fills `block` with smooth random vectors, which lie mostly in the lowest eigenspaces.
  void guess(Context& context, std::uint64_t seed, BlockView block, BlockView spare) const;

  /// correction = roughly A^-1 residuals, for a search that ends near `largest_wanted`.
  void precondition(Context& context, double largest_wanted, BlockView residuals,
                    BlockView correction, BlockView spare) const;

 private:
  /// Two Jacobi steps towards A x = source, or towards 0 without one.
  void smooth(Context& context, const float* source, BlockView x, BlockView spare) const;

  StencilOperator fine_;
  CoarseGraph coarse_;
};

}  // namespace damascene::detail
