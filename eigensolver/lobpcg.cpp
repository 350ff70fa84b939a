// Each iteration takes the best vectors X within the span of the basis S = [X W P], where W holds
// X's preconditioned residuals R and P its last steps. That is the small Rayleigh-Ritz problem
//
//     (S^T A S) c = theta (S^T S) c,
//
// whose Gram matrices are named for their factors: `xt_aw` is X^T A W. P is kept orthonormal and
// orthogonal to X, which keeps float32 stable and gives P^T X, P^T P and P^T A P for free.
#include "lobpcg.hpp"

#include <algorithm>
#include <numeric>

#include "block_ops.hpp"
#include "core/for_each.hpp"
#include "core/workspace.hpp"
#include "rayleigh_ritz.hpp"
#include "unattended.hpp"

namespace damascene::detail {
namespace {

constexpr double min_value = 1e-7;
constexpr double locking_fraction = 0.8;
constexpr double max_drift = 3e-5;
/// In the first iterations P gains less than it costs, and most photographs need no
/// more than these.
constexpr int iterations_without_p = 5;

/// Guard vectors, beyond the wanted ones, widen the spectral gap that sets how fast the last
/// wanted vector converges.
Index guard_vectors(Index wanted) {
  return max(wanted / 8, 2);
}

std::vector<Index> first_indices(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// `GramsWithW` holds the Gram matrices that involve W. Those with P are 0 while there is no P.
struct GramsWithW {
  Matrix xt_w, xt_aw, wt_w, wt_aw, pt_w, pt_aw;
};

class Iteration {
 public:
  Iteration(Context& context, Laplacian& op, Index wanted, std::uint64_t seed)
      : context_(context),
        op_(op),
        seed_(seed),
        wanted_(wanted),
        width_(lobpcg_width(wanted)),
        x_(context, {op.root_degrees().size(), width_}),
        p_(context, x_.shape()),
        residuals_(context, x_.shape()),
        w_(context, x_.shape()),
        a_w_(context, x_.shape()) {}

  void guess() { op_.guess(context_, seed_, x_, w_); }

  /// Takes the guess as far as a GPU can on its own, and returns whether it has started on it.
  template <class Steps>
  bool run_unattended(const EigenOptions& options, EigenResult& result) {
    // Below this bound, float32 is too coarse for the dense problems.
    constexpr double least_bound = 20 * least_float32_residual;
    if (!Steps::suits(context_, width_)) return false;
    const auto narrow = [](Index count) { return static_cast<int>(count); };
    Steps steps(context_, op_,
                {narrow(width_), narrow(wanted_), narrow(wanted_ + guard_vectors(wanted_)),
                 static_cast<float>(options.tolerance)});
    const auto take = [&](const RitzVerdict& verdict) {
      if (verdict.outcome == RitzVerdict::declined) return false;
      values_ = Eigen::Map<const Eigen::VectorXf>(verdict.values, width_).cast<double>();
      result.converged = verdict.outcome == RitzVerdict::converged;
      return true;
    };
    if (!take(steps.start(x_, residuals_, a_w_))) return false;
    if (op_.revise_spectrum(x_, values_.maxCoeff())) {
      guess();
      return false;
    }
    const int most = min(options.max_iterations, iterations_without_p - 1);
    while (!result.converged && result.iterations < most &&
           options.tolerance * largest_wanted() >= least_bound) {
      if (result.iterations > 0) steps.find_residuals(x_, residuals_);
      op_.precondition(context_, largest_wanted(), residuals_, w_, a_w_);
      if (!take(steps.improve(x_, residuals_, w_, a_w_))) break;
      ++result.iterations;
    }
    return true;
  }

  void start() {
    RitzPairs ritz = pairs_within_x();
    if (op_.revise_spectrum(x_, ritz.size() == width_ ? ritz.values().maxCoeff() : INFINITY)) {
      guess();
      ritz = pairs_within_x();
    }
    orthonormalise(std::move(ritz));
  }

  /// Recomputes X's residuals and Gram matrices, so that rounding errors do not accumulate.
  void measure() {
    const Eigen::VectorXf rounded = values_.cast<float>();
    const auto shifts = upload(context_, View<const float, 1>(rounded.data(), {width_}));
    Product product = product_of(x_, residuals_);
    product.shifts = shifts.data();
    op_.apply(context_, product);
    const auto products =
        has_p() ? inner_products(context_, {x_, residuals_, p_}, {{0, 0}, {0, 1}, {1, 1}, {2, 2}})
                : inner_products(context_, {x_, residuals_}, {{0, 0}, {0, 1}, {1, 1}});
    xt_x_ = products[0];
    const Matrix& xt_r = products[1];
    const Matrix& rt_r = products[2];
    // The residuals are R = A X - X diag(values).
    xt_ax_ = xt_r + xt_x_ * rounded.cast<double>().asDiagonal();
    residual_norms_ = rt_r.diagonal().cwiseSqrt();
    if (!has_p()) return;

    // The Gram matrices assumed for P hold only while it is orthonormal, so P restarts
    // if it drifts.
    const Matrix& pt_p = products[3];
    const Index steps = pt_ap_.rows();
    if (!pt_p.topLeftCorner(steps, steps).isIdentity(max_drift)) pt_ap_.resize(0, 0);
  }

  double largest_wanted() const { return values_(wanted_ - 1); }
  double worst_residual() const { return residual_norms_.head(wanted_).maxCoeff(); }

  void improve(double bound, bool keep_steps) {
    op_.precondition(context_, largest_wanted(), residuals_, w_, a_w_);
    if (values_.maxCoeff() < min_value) return take_fixed_step();
    const std::vector<Index> moving = moving_columns(bound);
    GramsWithW grams = grams_with_w();
    if (project_w(grams, moving)) grams = grams_with_w();
    const Matrix st_s = basis_gram(xt_x_, Matrix::Identity(width_, width_),
                                   {&grams.xt_w, &grams.wt_w, &grams.pt_w});
    const Matrix st_as = basis_gram(xt_ax_, pt_ap_, {&grams.xt_aw, &grams.wt_aw, &grams.pt_aw});

    std::vector<Index> candidates = first_indices(width_);
    for (Index column = 0; column < pt_ap_.rows(); ++column)
      candidates.push_back(2 * width_ + column);
    for (const Index column : moving) candidates.push_back(width_ + column);
    const RitzPairs ritz(context_, st_s, st_as, candidates, width_,
                         keep_steps ? all_vectors : width_, locked_columns());
    take_values(ritz);
    if (!keep_steps) return combine_basis(ritz.coefficients(width_), {x_});
    const RitzPairs::Directions steps = ritz.steps_taken(width_, moving);
    Matrix coefficients(3 * width_, 2 * width_);
    coefficients << ritz.coefficients(width_), steps.coefficients;
    combine_basis(coefficients, {x_, p_});
    pt_ap_ = steps.pt_ap;
  }

  BlockSolution finish(EigenResult result) {
    for (Index pair = 0; pair < wanted_; ++pair) {
      result.eigenvalues.push_back(max(values_(pair), 0.0));
      if (residual_norms_.size() > 0) result.residuals.push_back(residual_norms_(pair));
    }
    return {std::move(result), std::move(x_), values_(wanted_)};
  }

 private:
  bool has_p() const { return pt_ap_.rows() > 0; }

  RitzPairs pairs_within_x() {
    op_.apply(context_, product_of(x_, a_w_));
    const auto products = inner_products(context_, {x_, a_w_}, {{0, 0}, {0, 1}});
    const Matrix& xt_x = products[0];
    const Matrix& xt_ax = products[1];
    return {context_, xt_x, xt_ax, first_indices(width_), width_, width_};
  }

  /// Takes a step of fixed length, for a graph with more components than X has columns.
  /// All Ritz values are rounding errors then, and choosing by them would swap converged
  /// vectors without end.
  void take_fixed_step() {
    constexpr double safe_length = 0.6;
    pt_ap_.resize(0, 0);
    Matrix coefficients(2 * width_, width_);
    coefficients << Matrix::Identity(width_, width_),
        -safe_length * Matrix::Identity(width_, width_);
    combine_basis(coefficients, {x_});
    orthonormalise(pairs_within_x());
  }

  /// Orthonormalises X, and replaces linearly dependent columns with noise.
  void orthonormalise(RitzPairs ritz) {
    while (true) {
      combine_blocks(context_, {x_}, ritz.coefficients(width_), {x_});
      take_values(ritz);
      if (ritz.size() >= min(width_, x_.shape(0))) return;
      for_each_pixel(context_, x_.shape(), FillColumns{x_, ritz.size(), ++seed_});
      ritz = pairs_within_x();
    }
  }

  /// Computes outputs = [X W P] x coefficients.
  void combine_basis(const Matrix& coefficients, const std::vector<BlockView>& outputs) {
    std::vector<BlockView> basis{x_, w_};
    if (has_p()) basis.push_back(p_);
    combine_blocks(context_, basis, coefficients.topRows(std::ssize(basis) * width_), outputs);
  }

  std::vector<Index> moving_columns(double bound) const {
    std::vector<Index> columns = first_indices(wanted_ + guard_vectors(wanted_));
    std::erase_if(columns, [&](Index column) {
      return residual_norms_(column) <=
             max(soft_lock_ratio * bound, locking_fraction * least_float32_residual);
    });
    return columns;
  }

  /// Returns the columns that are as exact as float32 allows. Mixing them could only spoil them.
  std::vector<Index> locked_columns() const {
    std::vector<Index> columns = first_indices(width_);
    std::erase_if(columns, [&](Index column) {
      return residual_norms_(column) > locking_fraction * least_float32_residual;
    });
    return columns;
  }

  GramsWithW grams_with_w() {
    op_.apply(context_, product_of(w_, a_w_));
    std::vector<Matrix> found =
        has_p() ? inner_products(context_, {x_, w_, a_w_, p_},
                                 {{0, 1}, {0, 2}, {1, 1}, {1, 2}, {3, 1}, {3, 2}})
                : inner_products(context_, {x_, w_, a_w_}, {{0, 1}, {0, 2}, {1, 1}, {1, 2}});
    found.resize(6, Matrix::Zero(width_, width_));
    return {std::move(found[0]), std::move(found[1]), std::move(found[2]),
            std::move(found[3]), std::move(found[4]), std::move(found[5])};
  }

  /// Projects X and P out of W where they make up nearly all of it, as at tight tolerances, because
  /// rounding in the Gram matrices would hide what is new in W. Returns whether W changed.
  bool project_w(const GramsWithW& grams, const std::vector<Index>& moving) {
    const bool needed = std::ranges::any_of(moving, [&](Index column) {
      const double known =
          grams.xt_w.col(column).squaredNorm() + grams.pt_w.col(column).squaredNorm();
      return known > reorthogonalise_threshold * grams.wt_w(column, column);
    });
    if (!needed) return false;
    Matrix coefficients(3 * width_, width_);
    coefficients << -grams.xt_w, Matrix::Identity(width_, width_), -grams.pt_w;
    coefficients.bottomRows(width_ - pt_ap_.rows()).setZero();
    combine_basis(coefficients, {w_});
    return true;
  }

  void take_values(const RitzPairs& ritz) {
    const Index count = min(ritz.size(), width_);
    values_ = Vector::Zero(width_);
    values_.head(count) = ritz.values().head(count);
  }

  /// Assembles a symmetric matrix over S. `with_w` holds its blocks for X, W and P against W.
  Matrix basis_gram(const Matrix& x_with_x, const Matrix& p_with_p,
                    const std::array<const Matrix*, 3>& with_w) const {
    Matrix matrix = Matrix::Zero(3 * width_, 3 * width_);
    matrix.topLeftCorner(width_, width_) = x_with_x;
    matrix.block(2 * width_, 2 * width_, p_with_p.rows(), p_with_p.cols()) = p_with_p;
    for (Index block = 0; block < 3; ++block) {
      matrix.block(width_, block * width_, width_, width_) = with_w[block]->transpose();
      matrix.block(block * width_, width_, width_, width_) = *with_w[block];
    }
    return matrix;
  }

  Context& context_;
  Laplacian& op_;
  std::uint64_t seed_;
  Index wanted_;
  Index width_;
  Block x_;
  Block p_;
  Block residuals_;
  Block w_;
  Block a_w_;
  Vector values_;
  Vector residual_norms_;
  Matrix xt_x_;
  Matrix xt_ax_;
  Matrix pt_ap_;  ///< The order of P^T A P is the number of P's columns in use.
};

}  // namespace

Index lobpcg_width(Index wanted) {
  return round_up(wanted + guard_vectors(wanted), block_step);
}

Index lobpcg_bytes(const Context& context, Index nodes, Index wanted) {
  // The blocks are X, P, R, W and A W.
  constexpr Index blocks = 5;
  const Index width = lobpcg_width(wanted);
  return plane_bytes({nodes, width}, blocks) + dense_algebra_bytes(context, nodes, width);
}

BlockSolution lobpcg(Context& context, Laplacian& op, Index wanted, const EigenOptions& options,
                     [[maybe_unused]] Purpose purpose) {
  Iteration iteration(context, op, wanted, options.seed);
  iteration.guess();
  EigenResult result;
  bool has_started = false;
  if constexpr (with_cuda) {
    if (purpose == Purpose::detector && context.backend() == Backend::cuda)
      has_started = iteration.run_unattended<cuda::UnattendedSteps>(options, result);
  }
  if (result.converged) return iteration.finish(result);
  if (!has_started) iteration.start();
  for (;; ++result.iterations) {
    iteration.measure();
    const double bound =
        max(options.tolerance * iteration.largest_wanted(), least_float32_residual);
    result.converged = iteration.worst_residual() <= bound;
    if (result.converged || result.iterations == options.max_iterations)
      return iteration.finish(result);
    iteration.improve(bound, result.iterations + 1 >= iterations_without_p);
  }
}

}  // namespace damascene::detail
