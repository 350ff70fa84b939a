#pragma once
#include <damascene/eigensolver.hpp>

#include "laplacian.hpp"

namespace damascene::detail {

/// A smaller residual is lost in rounding.
inline constexpr double least_float32_residual = 1e-6;

struct BlockSolution {
  EigenResult result;
  Block vectors;      ///< The vectors solve the normalised problem. The wanted ones come first.
  double next_value;  ///< This estimates the first eigenvalue that is not wanted, or is 0.
};

/// Returns the number of columns in each of the iteration's blocks.
Index lobpcg_width(Index wanted);
/// Returns the workspace of `lobpcg` with its result, but without what the operator allocates.
Index lobpcg_bytes(const Context& context, Index nodes, Index wanted);

/// A detector reads no residuals. So for it a GPU may foresee that they are small, and give none.
enum class Purpose { stage, detector };

/// Runs Knyazev's locally optimal block preconditioned conjugate gradient method.
BlockSolution lobpcg(Context& context, Laplacian& op, Index wanted, const EigenOptions& options,
                     Purpose purpose);

}  // namespace damascene::detail
