#pragma once
#include "eigensolver/chebyshev.hpp"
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
  void guess(Context& context, std::uint64_t seed, Block& block, Block& spare) const;

  /// The polynomials first count on the short spectrum of a photograph's graph. Where that is
  /// wrong, the guess blows up, which its largest Ritz value shows. Then this changes to a bound
  /// that always holds, and returns true: the guess must be made again.
  bool revise_spectrum(BlockView guessed, double largest_ritz_value);

  /// correction = roughly A^-1 residuals, for a search that ends near `largest_wanted`.
  void precondition(Context& context, double largest_wanted, BlockView residuals, Block& correction,
                    Block& spare) const;

 private:
  /// Jacobi steps towards A x = source, or towards 0 without one.
  void smooth(Context& context, const float* source, Block& x, Block& spare) const;

  StencilOperator fine_;
  CoarseGraph coarse_;
  double spectrum_end_ = 1.2;
};

}  // namespace damascene::detail
