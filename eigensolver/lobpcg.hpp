#pragma once
#include <damascene/eigensolver.hpp>

#include "eigensolver/laplacian.hpp"

namespace damascene::detail {

struct BlockSolution {
  EigenResult result;
  Block vectors;  ///< Of the normalised problem. The wanted ones come first.
};

/// Knyazev's locally optimal block preconditioned conjugate gradient method.
BlockSolution lobpcg(Context& context, Laplacian& op, Index wanted, const EigenOptions& options);

}  // namespace damascene::detail
