// Each iteration takes the best vectors X within the span of X, their last steps P, and their
// preconditioned residuals W. P is kept orthonormal and orthogonal to X, which keeps float32 stable
// and makes the products of P with X, P and A P known without computing them.
#include "eigensolver/lobpcg.hpp"

#include <algorithm>
#include <numeric>

#include "core/for_each.hpp"
#include "eigensolver/block_ops.hpp"
#include "eigensolver/rayleigh_ritz.hpp"

namespace damascene::detail {
namespace {

constexpr double least_residual = 1e-6;
constexpr double least_value = 1e-7;
/// A vector this far within the bound gets no correction, which shrinks the dense problem.
constexpr double resting_share = 0.9;
constexpr double locking_share = 0.8;
constexpr double most_known_share = 0.99;
constexpr double most_drift = 3e-5;
/// At first P gains less than it costs, and most photographs are done by then.
constexpr int iterations_without_p = 5;

/// Vectors beyond the wanted ones widen the gap that the last wanted one converges by.
Index guard_vectors(Index wanted) {
  return larger(wanted / 8, 2);
}

std::vector<Index> first_indices(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

class Iteration {
 public:
  Iteration(Context& context, Laplacian& op, Index wanted, std::uint64_t seed)
      : context_(context),
        op_(op),
        seed_(seed),
        wanted_(wanted),
        width_(round_up(wanted + guard_vectors(wanted), block_step)),
        x_(context, {op.root_degrees().size(), width_}),
        p_(context, x_.shape()),
        residuals_(context, x_.shape()),
        w_(context, x_.shape()),
        a_w_(context, x_.shape()) {}

  void start() {
    op_.guess(context_, seed_, x_, w_);
    RitzPairs ritz = pairs_within_x();
    if (op_.revise_spectrum(x_, ritz.size() == width_ ? ritz.values().maxCoeff() : INFINITY)) {
      op_.guess(context_, seed_, x_, w_);
      ritz = pairs_within_x();
    }
    orthonormalise(std::move(ritz));
  }

  /// Measures X afresh, so that rounding errors do not add up from one iteration to the next.
  void measure() {
    const Eigen::VectorXf rounded = values_.cast<float>();
    const auto shifts = upload(context_, View<const float, 1>(rounded.data(), {width_}));
    Product product = product_of(x_, residuals_);
    product.shifts = shifts.data();
    op_.apply(context_, product);
    const auto products =
        has_p() ? inner_products(context_, {x_, residuals_, p_}, {{0, 0}, {0, 1}, {1, 1}, {2, 2}})
                : inner_products(context_, {x_, residuals_}, {{0, 0}, {0, 1}, {1, 1}});
    x_overlap_ = products[0];
    x_energy_ = products[1] + products[0] * rounded.cast<double>().asDiagonal();
    residual_norms_ = products[2].diagonal().cwiseSqrt();

    // What is taken as known of P drifts along with its orthonormality. Then P starts anew.
    const Index steps = p_energy_.rows();
    if (has_p() && !products[3].topLeftCorner(steps, steps).isIdentity(most_drift))
      p_energy_.resize(0, 0);
  }

  double largest_wanted() const { return values_(wanted_ - 1); }
  double worst_residual() const { return residual_norms_.head(wanted_).maxCoeff(); }

  void improve(double bound, bool keep_steps) {
    op_.precondition(context_, largest_wanted(), residuals_, w_, a_w_);
    if (values_.maxCoeff() < least_value) return take_fixed_step();
    const std::vector<Index> moving = moving_columns(bound);
    std::vector<Matrix> products = products_with_w();
    if (project_w(products, moving)) products = products_with_w();
    const Matrix overlap = whole_basis(x_overlap_, Matrix::Identity(width_, width_), products, 0);
    const Matrix energy = whole_basis(x_energy_, p_energy_, products, 1);

    std::vector<Index> candidates = first_indices(width_);
    for (Index column = 0; column < p_energy_.rows(); ++column)
      candidates.push_back(2 * width_ + column);
    for (const Index column : moving) candidates.push_back(width_ + column);
    const RitzPairs ritz(context_, overlap, energy, candidates, width_, locked_columns());
    take_values(ritz);
    if (!keep_steps) return combine_basis(ritz.coefficients(width_), {x_});
    const RitzPairs::Directions steps = ritz.steps_taken(width_, moving);
    Matrix coefficients(3 * width_, 2 * width_);
    coefficients << ritz.coefficients(width_), steps.coefficients;
    combine_basis(coefficients, {x_, p_});
    p_energy_ = steps.energy;
  }

  BlockSolution finish(EigenResult result) {
    for (Index pair = 0; pair < wanted_; ++pair) {
      result.eigenvalues.push_back(larger(values_(pair), 0.0));
      result.residuals.push_back(residual_norms_(pair));
    }
    return {std::move(result), std::move(x_)};
  }

 private:
  bool has_p() const { return p_energy_.rows() > 0; }

  RitzPairs pairs_within_x() {
    op_.apply(context_, product_of(x_, a_w_));
    const auto products = inner_products(context_, {x_, a_w_}, {{0, 0}, {0, 1}});
    return {context_, products[0], products[1], first_indices(width_), width_};
  }

  /// For a graph with more pieces than X has columns. All Ritz values are rounding errors then, and
  /// choosing by them would trade settled vectors for others without end.
  void take_fixed_step() {
    constexpr double safe_length = 0.6;
    p_energy_.resize(0, 0);
    Matrix coefficients(2 * width_, width_);
    coefficients << Matrix::Identity(width_, width_),
        -safe_length * Matrix::Identity(width_, width_);
    combine_basis(coefficients, {x_});
    orthonormalise(pairs_within_x());
  }

  /// Replaces with noise what proves to be dependent.
  void orthonormalise(RitzPairs ritz) {
    while (true) {
      combine_blocks(context_, {x_}, ritz.coefficients(width_), {x_});
      take_values(ritz);
      if (ritz.size() >= smaller(width_, x_.shape(0))) return;
      for_each_pixel(context_, x_.shape(), FillColumns{x_, ritz.size(), ++seed_});
      ritz = pairs_within_x();
    }
  }

  /// outputs = [X W P] x coefficients.
  void combine_basis(const Matrix& coefficients, const std::vector<BlockView>& outputs) {
    std::vector<BlockView> basis{x_, w_};
    if (has_p()) basis.push_back(p_);
    combine_blocks(context_, basis, coefficients.topRows(std::ssize(basis) * width_), outputs);
  }

  std::vector<Index> moving_columns(double bound) const {
    std::vector<Index> columns = first_indices(wanted_ + guard_vectors(wanted_));
    std::erase_if(columns, [&](Index column) {
      return residual_norms_(column) <=
             larger(resting_share * bound, locking_share * least_residual);
    });
    return columns;
  }

  /// Vectors that are as exact as float32 allows. Mixing could only spoil them again.
  std::vector<Index> locked_columns() const {
    std::vector<Index> columns = first_indices(width_);
    std::erase_if(columns, [&](Index column) {
      return residual_norms_(column) > locking_share * least_residual;
    });
    return columns;
  }

  /// X with W and with A W, then W with both, then P if there is one.
  std::vector<Matrix> products_with_w() {
    op_.apply(context_, product_of(w_, a_w_));
    if (has_p()) {
      return inner_products(context_, {x_, w_, a_w_, p_},
                            {{0, 1}, {0, 2}, {1, 1}, {1, 2}, {3, 1}, {3, 2}});
    }
    auto products = inner_products(context_, {x_, w_, a_w_}, {{0, 1}, {0, 2}, {1, 1}, {1, 2}});
    products.resize(6, Matrix::Zero(width_, width_));
    return products;
  }

  /// Takes X and P out of W where they make up nearly all of it, as they do at tight tolerances:
  /// what is new in W would drown in the rounding of its products. Returns whether W changed.
  bool project_w(const std::vector<Matrix>& products, const std::vector<Index>& moving) {
    const bool needed = std::ranges::any_of(moving, [&](Index column) {
      const double known =
          products[0].col(column).squaredNorm() + products[4].col(column).squaredNorm();
      return known > most_known_share * products[2](column, column);
    });
    if (!needed) return false;
    Matrix coefficients(3 * width_, width_);
    coefficients << -products[0], Matrix::Identity(width_, width_), -products[4];
    coefficients.bottomRows(width_ - p_energy_.rows()).setZero();
    combine_basis(coefficients, {w_});
    return true;
  }

  void take_values(const RitzPairs& ritz) {
    const Index count = smaller(ritz.size(), width_);
    values_ = Vector::Zero(width_);
    values_.head(count) = ritz.values().head(count);
  }

  /// A symmetric matrix over [X W P], from every second product with W, from `first` on.
  Matrix whole_basis(const Matrix& x_with_x, const Matrix& p_with_p,
                     const std::vector<Matrix>& with_w, Index first) const {
    Matrix matrix = Matrix::Zero(3 * width_, 3 * width_);
    matrix.topLeftCorner(width_, width_) = x_with_x;
    matrix.block(2 * width_, 2 * width_, p_with_p.rows(), p_with_p.cols()) = p_with_p;
    for (Index block = 0; block < 3; ++block) {
      matrix.block(width_, block * width_, width_, width_) = with_w[first + 2 * block].transpose();
      matrix.block(block * width_, width_, width_, width_) = with_w[first + 2 * block];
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
  Matrix x_overlap_;
  Matrix x_energy_;
  Matrix p_energy_;  ///< Its order is the number of P's columns in use.
};

}  // namespace

BlockSolution lobpcg(Context& context, Laplacian& op, Index wanted, const EigenOptions& options) {
  Iteration iteration(context, op, wanted, options.seed);
  iteration.start();
  for (EigenResult result;; ++result.iterations) {
    iteration.measure();
    const double bound = larger(options.tolerance * iteration.largest_wanted(), least_residual);
    result.converged = iteration.worst_residual() <= bound;
    if (result.converged || result.iterations == options.max_iterations)
      return iteration.finish(result);
    iteration.improve(bound, result.iterations + 1 >= iterations_without_p);
  }
}

}  // namespace damascene::detail
