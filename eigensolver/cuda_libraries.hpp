// cuBLAS and cuSOLVER do the dense algebra for blocks of many vectors.
//
// Both are loaded on first use. Linking them would add a fifth of a second to the start of every
// program, and the detector's models never need them.
#pragma once
#include "block_algebra.hpp"

namespace damascene::detail::cuda {

/// Returns [piece][pair][left column][right column], to be summed over the pieces.
Array<float, 2> cublas_partial_gram(Context& context, const GramProblem& problem);
void cublas_combine(Context& context, const CombineProblem& problem);

/// Replaces a symmetric matrix in host memory with its eigenvectors, one to a row, and returns the
/// eigenvalues in ascending order.
std::vector<double> cusolver_eigenpairs(Context& context, View<double, 2> matrix);

/// Returns the workspace that any of these calls takes, for blocks of this shape.
Index library_bytes(Index nodes, Index width);

}  // namespace damascene::detail::cuda
