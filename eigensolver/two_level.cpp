#include "eigensolver/two_level.hpp"

#include "core/for_each.hpp"
#include "eigensolver/block_ops.hpp"
#include "eigensolver/chebyshev.hpp"

namespace damascene::detail {
namespace {

// Tuned on BSDS train. The solver's answer does not depend on these, only its time.

/// Below 1, so that even a bipartite graph's eigenvalue 2 is damped.
constexpr float jacobi_weight = 0.95F;
/// Steps between aggregates cost more energy than the slopes that they stand for.
constexpr float coarse_gain = 1.3F;
/// On a surface eigenvalue k of n grows as k / n. This is about three times photographs' slope.
constexpr double guess_cut_slope = 6;
constexpr double guess_damping = 13;
/// The shift bounds the coarse solve's degree, at little cost to the wanted modes.
constexpr double shift_share = 0.7;
/// A smaller one would blow rounding errors in the null space up until they hide the correction.
constexpr double least_shift = 1e-4;
constexpr double solve_damping = 1.8;

}  // namespace

void TwoLevelOperator::smooth(Context& context, const float* source, BlockView x,
                              BlockView spare) const {
  for (Product step : {product_of(x, spare), product_of(spare, x)}) {
    step.a_factor = -jacobi_weight;
    step.x_factor = 1;
    step.terms[0] = {jacobi_weight, source};
    fine_.apply(context, step);
  }
}

void TwoLevelOperator::guess(Context& context, std::uint64_t seed, BlockView block,
                             BlockView spare) const {
  const Index nodes = coarse_.matrix().nodes;
  const double cut =
      guess_cut_slope * static_cast<double>(block.shape(1)) / static_cast<double>(nodes);
  if (cut > 1) {  // The coarse graph is too small to hold so many smooth vectors.
    for_each_pixel(context, block.shape(), FillColumns{block, 0, seed});
    return;
  }
  Block noise(context, {nodes, block.shape(1)});
  for_each_pixel(context, noise.shape(), FillColumns{noise, 0, seed});
  low_pass(context, coarse_.matrix(), cut, guess_damping, noise);
  coarse_.prolong(context, noise, 1, {}, block);
  smooth(context, nullptr, block, spare);
}

void TwoLevelOperator::precondition(Context& context, double largest_wanted, BlockView residuals,
                                    BlockView correction, BlockView spare) const {
  const Block source(context, {coarse_.matrix().nodes, residuals.shape(1)});
  coarse_.restrict_to(context, residuals, source);
  const Block solution =
      solve_shifted(context, coarse_.matrix(), larger(shift_share * largest_wanted, least_shift),
                    solve_damping, source);
  coarse_.prolong(context, solution, coarse_gain, {jacobi_weight, residuals.data()}, correction);
  smooth(context, residuals.data(), correction, spare);
}

}  // namespace damascene::detail
