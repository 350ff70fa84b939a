#pragma once
#include <damascene/eigensolver.hpp>

namespace damascene::detail {

/// At this `density` every pixel may be cut off from its neighbours, so no graph needs more.
inline constexpr Index greatest_density = 1000;

/// Returns the workspace of `smallest_eigenpairs` for a stencil graph on a grid of this size. The
/// coarse graph grows with the number of contours, so `density` says how many times denser they lie
/// than in a photograph at full scale.
Index stencil_solver_bytes(const Context& context, const Shape<2>& size, Index pairs,
                           Index density);

}  // namespace damascene::detail
