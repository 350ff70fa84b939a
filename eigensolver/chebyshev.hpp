// Chebyshev polynomials in a sparse graph's Laplacian. They need no inner products, so many steps
// run without a trip to the host.
#pragma once
#include "eigensolver/sparse.hpp"

namespace damascene::detail {

/// Shrinks the components of `block` with eigenvalues above `cut` by about exp(-`damping`).
void low_pass(Context& context, const SparseView& matrix, double cut, double damping, Block& block);

/// (A + shift)^-1 source, with a relative error of about 2 exp(-`damping`).
Block solve_shifted(Context& context, const SparseView& matrix, double shift, double damping,
                    BlockView source);

}  // namespace damascene::detail
