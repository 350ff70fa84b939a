#include "chebyshev.hpp"

#include <algorithm>
#include <vector>

#include "core/context_state.hpp"

namespace damascene::detail {
namespace {

constexpr double max_degree = 1024;

// The constants below were tuned on BSDS train. They affect the solver's time, not its answer.

/// A smaller scale would amplify rounding errors in the null space until they hide the correction.
constexpr double min_scale = 1e-4;
constexpr double largest_scale = 0.3;
/// The residuals hold little of the block's own modes, so the solve starts above them
/// and spends its degree on the next ones. The next two constants are multiples of the
/// largest wanted eigenvalue.
constexpr double solve_from = 1.5;
constexpr double solve_shift = 0.9;
constexpr double solve_damping = 2.4;

/// Returns the steps of the Chebyshev iteration that damps the band and keeps the component at
/// `shift`. Given a source, the iteration solves (A - shift) x = source.
std::vector<Recurrence::Factors> chebyshev_steps(const Band& band, double shift) {
  const double half_width = (band.high - band.low) / 2;
  const double middle = band.low + half_width - shift;
  const double degree = min(std::ceil(band.damping / std::acosh(middle / half_width)), max_degree);
  std::vector<Recurrence::Factors> steps;
  double ratio = half_width / middle;
  double gain = 1 / middle;
  double momentum = 0;
  for (int step = 0; step < degree; ++step) {
    steps.push_back({static_cast<float>(-gain), static_cast<float>(1 + momentum + gain * shift),
                     static_cast<float>(-momentum), static_cast<float>(gain)});
    const double next_ratio = 1 / (2 * middle / half_width - ratio);
    momentum = next_ratio * ratio;
    gain = 2 * next_ratio / half_width;
    ratio = next_ratio;
  }
  return steps;
}

void run(Context& context, const SparseView& matrix, const std::vector<Recurrence::Factors>& steps,
         const float* source, Block& x) {
  Block before(context, x.shape());
  for (Index first = 0; first < std::ssize(steps); first += Recurrence::max_steps) {
    Recurrence recurrence{{x.data(), before.data()},
                          source,
                          static_cast<int>(x.shape(1)),
                          static_cast<int>(min(std::ssize(steps) - first, Recurrence::max_steps))};
    std::copy_n(steps.begin() + first, recurrence.steps, recurrence.factors);
    DAMASCENE_DISPATCH(run_recurrence, context, matrix, recurrence);
    if (recurrence.steps % 2 == 1) std::swap(x, before);
  }
}

}  // namespace

void low_pass(Context& context, const SparseView& matrix, const Band& band, Block& block) {
  run(context, matrix, chebyshev_steps(band, 0), nullptr, block);
}

Block solve_roughly(Context& context, const SparseView& matrix, double largest_wanted,
                    double spectrum_end, BlockView source) {
  const double scale = std::clamp(largest_wanted, min_scale, largest_scale);
  Block solution = zeros<float, 2>(context, source.shape());
  run(context, matrix,
      chebyshev_steps({solve_from * scale, spectrum_end, solve_damping}, solve_shift * scale),
      source.data(), solution);
  return solution;
}

}  // namespace damascene::detail
