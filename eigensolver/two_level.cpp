// The first guess is noise on the coarse graph, low-passed by a Chebyshev polynomial and smoothed.
// The preconditioner is a Chebyshev solve on the coarse graph and three Jacobi steps. With these, a
// photograph converges in two or three iterations.
#include "two_level.hpp"

#include "block_ops.hpp"
#include "core/for_each.hpp"
#include "core/workspace.hpp"

namespace damascene::detail {
namespace {

// The constants below were tuned on BSDS train. They affect the solver's time, not its answer.

constexpr float first_jacobi_weight = 0.95F;
/// The long steps suit photographs. The short one damps a bipartite graph's eigenvalues near 2.
constexpr float jacobi_weights[] = {1.3F, 1, 0.55F};
/// The coarse correction is scaled up, because jumps between aggregates cost more energy than the
/// slopes that they stand for.
constexpr float coarse_gain = 1.3F;
constexpr double guess_damping = 13;

/// Returns the cutoff of the initial guess's low-pass filter. On a surface, eigenvalue k of n grows
/// as k / n, and this slope is about three times that of photographs.
double guess_cut(BlockView block) {
  return 54 * static_cast<double>(block.shape(1)) / static_cast<double>(block.shape(0));
}

}  // namespace

Index TwoLevelOperator::bytes(const Shape<2>& size, Index density, Index width) {
  // The preconditioner holds its source, its solution and the recurrence's previous step.
  constexpr Index coarse_blocks = 3;
  const CoarseSize coarse = CoarseGraph::expected_size(size, density);
  return StencilOperator::bytes(size) + CoarseGraph::bytes(size, coarse) +
         plane_bytes({coarse.aggregates, width}, coarse_blocks);
}

void TwoLevelOperator::smooth(Context& context, const float* source, Block& x, Block& spare) const {
  for (const float jacobi_weight : jacobi_weights) {
    Product step = product_of(x, spare);
    step.a_factor = -jacobi_weight;
    step.x_factor = 1;
    step.terms[0] = {jacobi_weight, source};
    fine_.apply(context, step);
    std::swap(x, spare);
  }
}

void TwoLevelOperator::guess(Context& context, std::uint64_t seed, Block& block,
                             Block& spare) const {
  const double cut = guess_cut(block);
  if (cut > 1) {  // The coarse graph is too small to hold so many smooth vectors.
    for_each_pixel(context, block.shape(), FillColumns{block, 0, seed});
    return;
  }
  Block noise(context, {coarse_.nodes(), block.shape(1)});
  for_each_pixel(context, noise.shape(), FillColumns{noise, 0, seed});
  low_pass(context, coarse_.matrix(spare), {cut, spectrum_end_, guess_damping}, noise);
  coarse_.prolong(context, noise, 1, {}, block);
  smooth(context, nullptr, block, spare);
}

bool TwoLevelOperator::revise_spectrum(BlockView guessed, double largest_ritz_value) {
  if (spectrum_end_ == largest_eigenvalue) return false;
  // An eigenvalue less than this far past the end may grow too little to show.
  const double margin = 2 * guess_cut(guessed);
  const bool filtered = guess_cut(guessed) <= 1;
  const bool blown_up = filtered && !(largest_ritz_value <= margin);
  spectrum_end_ = blown_up ? largest_eigenvalue : min(spectrum_end_ + margin, largest_eigenvalue);
  return blown_up;
}

void TwoLevelOperator::precondition(Context& context, double largest_wanted, BlockView residuals,
                                    Block& correction, Block& spare) const {
  const Block source(context, {coarse_.nodes(), residuals.shape(1)});
  coarse_.restrict_to(context, residuals, source);
  const Block solution =
      solve_roughly(context, coarse_.matrix(spare), largest_wanted, spectrum_end_, source);
  coarse_.prolong(context, solution, coarse_gain, {first_jacobi_weight, residuals.data()},
                  correction);
  smooth(context, residuals.data(), correction, spare);
}

}  // namespace damascene::detail
