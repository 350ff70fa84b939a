// A detector's first iterations, which are all that a photograph needs, run without the GPU ever
// waiting for the host. The host reads each step's verdict while the GPU applies that step.
#pragma once
#include "laplacian.hpp"
#include "ritz_step.hpp"

namespace damascene::detail::cuda {

class UnattendedSteps {
 public:
  /// Says whether the context's GPU can take such steps for blocks of this width.
  static bool suits(Context& context, Index width);

  /// Only the step's sizes and tolerance are read.
  UnattendedSteps(Context& context, const Laplacian& op, const RitzStep& sizes);

  /// Turns X into the Ritz vectors within its span, and writes their residuals.
  RitzVerdict start(BlockView x, BlockView residuals, BlockView spare);
  /// Writes the residuals of X.
  void find_residuals(BlockView x, BlockView residuals) const;
  /// Turns X into the lowest Ritz vectors within the span of X and W.
  RitzVerdict improve(BlockView x, BlockView residuals, BlockView w, BlockView spare);

 private:
  void queue_step(const double* of_w);
  RitzVerdict apply_step(BlockView x, BlockView other, BlockView second_output);

  Context& context_;
  const Laplacian& op_;
  Array<double, 1> products_;
  Array<float, 1> numbers_;
  RitzStep step_;
  int steps_ = 0;
};

}  // namespace damascene::detail::cuda
