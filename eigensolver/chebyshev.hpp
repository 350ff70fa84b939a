// These functions apply Chebyshev polynomials in a sparse graph's Laplacian. They need no inner
// products, so many steps run without synchronising with the host.
#pragma once
#include "sparse.hpp"

namespace damascene::detail {

/// No normalised Laplacian has a larger eigenvalue.
inline constexpr double largest_eigenvalue = 2;

/// A `Band` is the range of eigenvalues that a polynomial damps. Any above `high` would blow up.
struct Band {
  double low;
  double high;
  double damping;  ///< The band's components shrink by a factor of about exp(damping).
};

/// Shrinks the band's components of `block`, and keeps those at 0.
void low_pass(Context& context, const SparseView& matrix, const Band& band, Block& block);

/// Approximates (A - shift)^-1 source, with a shift just below `largest_wanted`, for the
/// eigenvalues from there to `spectrum_end`. Below them the polynomial stays positive and moderate.
Block solve_roughly(Context& context, const SparseView& matrix, double largest_wanted,
                    double spectrum_end, BlockView source);

}  // namespace damascene::detail
