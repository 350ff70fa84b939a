#pragma once
#include <damascene/eigensolver.hpp>

#include "eigensolver/two_level.hpp"

namespace damascene::detail {

struct BlockSolution {
  EigenResult result;
  Block vectors;  ///< Of the normalised problem. The wanted ones come first.
};

/// Knyazev's locally optimal block preconditioned conjugate gradient method.
BlockSolution lobpcg(Context& context, TwoLevelOperator& op, Index wanted,
                     const EigenOptions& options);

}  // namespace damascene::detail
