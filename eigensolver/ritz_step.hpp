// One thread block solves the Rayleigh-Ritz problem of an iteration without P, so that the GPU need
// not wait for the host. It works in float32, and declines whatever needs more care than that.
//
// A `Team` also has `for_each(rows, columns, body)`, which ends when all its calls of `body` have.
#pragma once
#include "jacobi.hpp"

namespace damascene::detail {

/// A vector whose residual is within this fraction of the bound gets no correction (soft locking),
/// which shrinks the dense problem.
inline constexpr double soft_lock_ratio = 0.9;
/// If X and P make up more of a column of W, rounding in the Gram matrices hides what is new in it.
inline constexpr double reorthogonalise_threshold = 0.99;
/// New directions get this handicap, or within a repeated eigenvalue rounding errors would pick
/// them over converged vectors.
inline constexpr double handicap = 1e-6;
/// Inner products of float32 blocks are right to about 1e-7, so a column that keeps much less than
/// this fraction of its squared norm is noise.
inline constexpr double min_new_fraction = 1e-4;

struct RitzVerdict {
  static constexpr int max_width = Jacobi::max_pairs;
  /// A step that is declined leaves X and its values as they were.
  enum Outcome { declined, moved, converged } outcome;
  float values[max_width];
};

struct RitzStep {
  int width, wanted;
  int candidates;  ///< At most this many leading columns of W are used.
  float tolerance;
  /// These are X^T X, X^T R and R^T R. The first step has no W, and takes A X for R.
  const double* of_x;
  /// These are X^T W, X^T A W, W^T W, W^T A W, R^T A W and (A W)^T A W, or null.
  const double* of_w;
  float* values;  ///< The old ones, with which R was formed, give way to the new.
  /// They turn [X W] into the new X or, in the first step, [X AX] into the new X and R.
  float* coefficients;
  RitzVerdict* verdict;
  float settled = 1e-3F;  ///< See `Jacobi::run`.
};

class RitzSolver {
 public:
  static constexpr int max_order = Jacobi::max_order, max_pairs = Jacobi::max_pairs;

  template <class Team>
  DAMASCENE_PORTABLE void solve(const Team& team, const RitzStep& step) {
    choose_columns(team, step);
    invert_factor(team);
    if (is_declined_ != 0) return decline(team, step);
    reduce(team, step);
    jacobi_.run(team, divide_up(order_, 2), step.settled);
    find_coefficients(team, step);
    if (step.of_w != nullptr) foresee(team, step);
    team.for_each(1, step.width, [&](int /*row*/, int pair) {
      step.values[pair] = step.verdict->values[pair] = values_[pair];
      if (pair == 0)
        step.verdict->outcome =
            step.of_w != nullptr && misses_ == 0 ? RitzVerdict::converged : RitzVerdict::moved;
    });
  }

 private:
  using Square = float[max_order][max_order + 1];

  static DAMASCENE_PORTABLE float reciprocal(float value) {
#ifdef __CUDA_ARCH__
    return __fdividef(1, value);
#else
    return 1 / value;
#endif
  }
  static DAMASCENE_PORTABLE float entry(const RitzStep& step, const double* products, int product,
                                        int row, int column) {
    return static_cast<float>(products[(product * step.width + row) * step.width + column]);
  }
  static DAMASCENE_PORTABLE float old_value(const RitzStep& step, int column) {
    return step.of_w != nullptr ? step.values[column] : 0.0F;
  }
  /// The residuals are R = A X - X diag(values).
  static DAMASCENE_PORTABLE float xt_ax(const RitzStep& step, int row, int column) {
    return entry(step, step.of_x, 1, row, column) +
           entry(step, step.of_x, 0, row, column) * old_value(step, column);
  }

  /// Lists the basis S, and fills `factor_` with S^T S and `energy_` with S^T A S.
  template <class Team>
  DAMASCENE_PORTABLE void choose_columns(const Team& team, const RitzStep& step) {
    const int width = step.width, candidates = step.of_w != nullptr ? step.candidates : 0;
    team.for_each(1, width, [&](int /*row*/, int column) {
      source_[column] = column;
      if (column >= candidates) return;
      const float bound =
          static_cast<float>(soft_lock_ratio) * step.tolerance * step.values[step.wanted - 1];
      ranks_[column] = entry(step, step.of_x, 2, column, column) > bound * bound ? 1 : 0;
    });
    team.for_each(1, 1, [&](int /*row*/, int /*column*/) {
      int order = width;
      for (int column = 0; column < candidates; ++column) {
        if (ranks_[column] != 0) source_[order++] = column;
      }
      order_ = order;
      is_declined_ = misses_ = 0;
    });
    team.for_each(order_, order_, [&](int row, int column) {
      const int low = source_[min(row, column)], high = source_[max(row, column)];
      const int product = min(row, column) < width ? 0 : 2;
      const bool is_x = max(row, column) < width;
      factor_[row][column] = entry(step, is_x ? step.of_x : step.of_w, product, low, high);
      energy_[row][column] = is_x ? (xt_ax(step, low, high) + xt_ax(step, high, low)) / 2
                                  : entry(step, step.of_w, product + 1, low, high);
      if (row == column) norms_[row] = factor_[row][row];
    });
    team.for_each(1, order_ - width, [&](int /*row*/, int column) {
      float known = 0;
      for (int row = 0; row < width; ++row)
        known += factor_[row][width + column] * factor_[row][width + column];
      if (known > static_cast<float>(reorthogonalise_threshold) * norms_[width + column])
        atomic::raise(is_declined_, 1);
    });
  }

  /// Elimination leaves the pivots on the diagonal. Below it stands the inverse of the Cholesky
  /// factor, whose rows are scaled afterwards.
  template <class Team>
  DAMASCENE_PORTABLE void invert_factor(const Team& team) {
    for (int pivot = 0; pivot + 1 < order_; ++pivot) {
      team.for_each(order_ - 1 - pivot, order_, [&](int below, int column) {
        const int row = pivot + 1 + below;
        const float multiple = factor_[pivot][row] * reciprocal(factor_[pivot][pivot]);
        float& own = factor_[row][column];
        own = column == pivot ? -multiple : own - multiple * factor_[pivot][column];
      });
    }
    team.for_each(1, order_, [&](int /*row*/, int row) {
      if (!(factor_[row][row] > float{min_new_fraction} * norms_[row]))
        atomic::raise(is_declined_, 1);
      norms_[row] = 1 / sqrtf(factor_[row][row]);
    });
    team.for_each(order_, order_, [&](int row, int column) {
      float& own = factor_[row][column];
      own = column > row ? 0.0F : column == row ? norms_[row] : own * norms_[row];
    });
  }

  /// Gives Jacobi's method the matrix of A in the orthonormal basis, padded to an even order.
  template <class Team>
  DAMASCENE_PORTABLE void reduce(const Team& team, const RitzStep& step) {
    team.for_each(order_, order_, [&](int row, int column) {
      float sum = 0;
      for (int k = 0; k <= row; ++k) sum += factor_[row][k] * energy_[k][column];
      spare_[column][row] = sum;
    });
    team.for_each(round_up(order_, 2), round_up(order_, 4), [&](int column, int row) {
      jacobi_.vector(row, column) = row == column ? 1.0F : 0.0F;
      if (row > column) return;
      float sum = row == column && row >= step.width ? static_cast<float>(handicap) : 0.0F;
      for (int k = 0; k <= column && column < order_; ++k)
        sum += spare_[k][row] * factor_[column][k];
      jacobi_.upper(row, column) = sum;
    });
  }

  /// Sorts the pairs, and leaves the lowest ones' coefficients in `spare_` too.
  template <class Team>
  DAMASCENE_PORTABLE void find_coefficients(const Team& team, const RitzStep& step) {
    const int width = step.width, outputs = step.of_w != nullptr ? width : 2 * width;
    team.for_each(1, order_, [&](int /*row*/, int column) {
      // The rotations' rounding has stretched the vectors a little, and their values with them.
      float length = 0;
      for (int row = 0; row < order_; ++row)
        length += jacobi_.vector(row, column) * jacobi_.vector(row, column);
      norms_[column] = 1 / sqrtf(length);
      const auto key = [&](int other) {
        return std::uint64_t{sort_key(jacobi_.upper(other, other))} << 32 | other;
      };
      int rank = 0;
      for (int other = 0; other < order_; ++other) rank += key(other) < key(column) ? 1 : 0;
      ranks_[rank] = column;
      values_[rank] = jacobi_.upper(column, column) / length;
    });
    team.for_each(2 * width, outputs,
                  [&](int row, int column) { step.coefficients[row * outputs + column] = 0; });
    team.for_each(order_, width, [&](int row, int pair) {
      float sum = 0;
      for (int k = row; k < order_; ++k) sum += factor_[k][row] * jacobi_.vector(k, ranks_[pair]);
      spare_[row][pair] = sum *= norms_[ranks_[pair]];
      float* own = step.coefficients + ((row < width ? 0 : width) + source_[row]) * outputs + pair;
      *own = sum;
      if (step.of_w != nullptr) return;
      own[width] = -sum * values_[pair];
      own[width * outputs + width] = sum;
    });
  }

  /// Counts the wanted pairs that may miss the bound. A residual's square is |A S c|^2 - value^2.
  template <class Team>
  DAMASCENE_PORTABLE void foresee(const Team& team, const RitzStep& step) {
    // An inner product is right to this fraction of its factors' norms.
    constexpr float gram_error = 1e-6F;
    team.for_each(order_, order_, [&](int row, int column) {
      const int low = source_[min(row, column)], high = source_[max(row, column)];
      const float value = step.values[low];
      energy_[row][column] =
          max(row, column) < step.width
              ? entry(step, step.of_x, 2, low, high) +
                    entry(step, step.of_x, 1, high, low) * step.values[high] +
                    value * xt_ax(step, low, high)
          : min(row, column) < step.width
              ? entry(step, step.of_w, 4, low, high) + value * entry(step, step.of_w, 1, low, high)
              : entry(step, step.of_w, 5, low, high);
    });
    team.for_each(order_, step.wanted, [&](int row, int pair) {
      float sum = 0;
      for (int k = 0; k < order_; ++k) sum += energy_[row][k] * spare_[k][pair];
      factor_[row][pair] = sum * spare_[row][pair];
      factor_[row][max_pairs + pair] = fabsf(spare_[row][pair]) * sqrtf(fabsf(energy_[row][row]));
    });
    team.for_each(1, step.wanted, [&](int /*row*/, int pair) {
      float square = 0, size = 0, new_part = 0;
      for (int row = 0; row < order_; ++row) {
        square += factor_[row][pair];
        size += factor_[row][max_pairs + pair];
        const float share = row < step.width ? 0.0F : jacobi_.vector(row, ranks_[pair]);
        new_part += share * share;
      }
      const float value = values_[pair] - static_cast<float>(handicap) * new_part;
      const float bound = step.tolerance * values_[step.wanted - 1];
      if (!(square - value * value + gram_error * size * size <= bound * bound))
        atomic::raise(misses_, 1);
    });
  }

  template <class Team>
  DAMASCENE_PORTABLE void decline(const Team& team, const RitzStep& step) const {
    const int outputs = step.of_w != nullptr ? step.width : 2 * step.width;
    team.for_each(2 * step.width, outputs, [&](int row, int column) {
      step.coefficients[row * outputs + column] = row == column ? 1.0F : 0.0F;
      if (row + column == 0) step.verdict->outcome = RitzVerdict::declined;
    });
  }

  Jacobi jacobi_;
  Square factor_, energy_, spare_;
  float norms_[max_order], values_[max_order];
  int source_[max_order];  ///< Each column of S is this one of X or of W.
  int ranks_[max_order];
  int order_;
  unsigned is_declined_, misses_;
};

}  // namespace damascene::detail
