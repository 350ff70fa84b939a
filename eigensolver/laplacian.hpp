#pragma once
#include "product.hpp"

namespace damascene::detail {

/// A `Laplacian` applies a graph's normalised Laplacian A, and gives an iterative solver its
/// initial guess and preconditioner. `spare` is scratch memory with the shape of the other blocks.
class Laplacian {
 public:
  virtual ~Laplacian() = default;

  /// Returns D^1/2, with the nodes in row order.
  virtual View<const float, 2> root_degrees() const = 0;
  virtual void apply(Context& context, const Product& product) const = 0;

  /// Fills `block` with random vectors, as smooth as can be had cheaply.
  virtual void guess(Context& context, std::uint64_t seed, Block& block, Block& spare) const = 0;
  /// Returns whether the guess rested on a wrong spectrum, and must be made again.
  virtual bool revise_spectrum(BlockView /*guessed*/, double /*largest_ritz_value*/) {
    return false;
  }

  /// Sets `correction` to roughly A^-1 residuals, for eigenvalues up to about `largest_wanted`.
  virtual void precondition(Context& context, double largest_wanted, BlockView residuals,
                            Block& correction, Block& spare) const = 0;
};

}  // namespace damascene::detail
