#pragma once
#include "chebyshev.hpp"
#include "coarse.hpp"
#include "laplacian.hpp"
#include "stencil.hpp"

namespace damascene::detail {

/// `TwoLevelOperator` is the grid's Laplacian. A coarse graph gives its guess and preconditioner.
class TwoLevelOperator : public Laplacian {
 public:
  TwoLevelOperator(Context& context, const StencilGraph& graph)
      : fine_(context, graph), coarse_(context, fine_) {}

  /// Returns the bytes that the operator holds while it works on blocks with `width` columns.
  static Index bytes(const Shape<2>& size, Index density, Index width);

  View<const float, 2> root_degrees() const override { return fine_.root_degrees(); }
  void apply(Context& context, const Product& product) const override {
    fine_.apply(context, product);
  }
  void guess(Context& context, std::uint64_t seed, Block& block, Block& spare) const override;

  /// The polynomials first assume the narrow spectrum of a photograph's graph. If that is wrong,
  /// the guess blows up, as its largest Ritz value shows. This function then switches to a bound
  /// that always holds, and returns true so that the guess is made again.
  bool revise_spectrum(BlockView guessed, double largest_ritz_value) override;

  void precondition(Context& context, double largest_wanted, BlockView residuals, Block& correction,
                    Block& spare) const override;

 private:
  /// Takes weighted Jacobi steps towards A x = source, or towards A x = 0 if `source` is null.
  void smooth(Context& context, const float* source, Block& x, Block& spare) const;

  StencilOperator fine_;
  CoarseGraph coarse_;
  double spectrum_end_ = 1.2;
};

}  // namespace damascene::detail
