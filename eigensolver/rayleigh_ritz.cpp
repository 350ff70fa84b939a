#include "rayleigh_ritz.hpp"

#include <algorithm>

#include "core/context_state.hpp"
#include "core/workspace.hpp"
#include "cuda_libraries.hpp"
#include "ritz_step.hpp"

namespace damascene::detail {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using RowMajorFloats = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

}  // namespace

std::vector<Matrix> inner_products(Context& context, std::initializer_list<BlockView> blocks,
                                   std::initializer_list<GramProblem::Pair> pairs) {
  const Index width = blocks.begin()->shape(1);
  GramProblem problem{blocks.begin()->shape(0), static_cast<int>(width)};
  for (const BlockView& block : blocks) problem.blocks[problem.block_count++] = block.data();
  for (const GramProblem::Pair& pair : pairs) problem.pairs[problem.pair_count++] = pair;
  const std::vector<double> sums = DAMASCENE_DISPATCH(gram, context, problem);
  std::vector<Matrix> products;
  products.reserve(problem.pair_count);
  for (int pair = 0; pair < problem.pair_count; ++pair) {
    products.emplace_back(Eigen::Map<const RowMajor>(&sums[pair * width * width], width, width));
  }
  return products;
}

void combine_blocks(Context& context, const std::vector<BlockView>& inputs,
                    const Matrix& coefficients, const std::vector<BlockView>& outputs) {
  const RowMajorFloats rounded = coefficients.cast<float>();
  const auto uploaded = upload(context, View<const float, 1>(rounded.data(), {rounded.size()}));
  CombineProblem problem{.nodes = inputs[0].shape(0),
                         .width = static_cast<int>(inputs[0].shape(1)),
                         .coefficients = uploaded.data()};
  for (const BlockView& block : inputs) problem.inputs[problem.input_count++] = block.data();
  for (const BlockView& block : outputs) problem.outputs[problem.output_count++] = block.data();
  DAMASCENE_DISPATCH(combine, context, problem);
}

Eigenpairs symmetric_eigenpairs([[maybe_unused]] Context& context, Matrix matrix, Index wanted) {
  if constexpr (with_cuda) {
    // Up to this order, one host core is faster than cuSOLVER.
    constexpr Index largest_host_order = 128;
    const Index order = matrix.rows();
    if (context.backend() == Backend::cuda && order > largest_host_order) {
      const std::vector<double> values =
          cuda::cusolver_eigenpairs(context, {matrix.data(), {order, order}});
      return {Eigen::Map<const Vector>(values.data(), order), std::move(matrix)};
    }
  }
  return small_eigenpairs(matrix, wanted);
}

Index dense_algebra_bytes(const Context& context, Index nodes, Index width) {
  const Index coefficients =
      plane_bytes({width, width}, CombineProblem::max_inputs * CombineProblem::max_outputs);
  return coefficients + DAMASCENE_DISPATCH(block_algebra_bytes, context, nodes, width);
}

RitzPairs::RitzPairs(Context& context, const Matrix& st_s, const Matrix& st_as,
                     const std::vector<Index>& candidates, Index preferred, Index wanted,
                     const std::vector<Index>& locked)
    : basis_size_(st_s.rows()) {
  PivotedFactor found = pivoted_factor(st_s(candidates, candidates), preferred, min_new_fraction);
  preferred_used_ = found.preferred_used;
  for (const Index column : found.order) used_.push_back(candidates[column]);
  factor_ = std::move(found.lower);

  Matrix reduced = reduce_by_factor(st_as(used_, used_), factor_);
  reduced.diagonal().tail(reduced.rows() - preferred_used_).array() += handicap;
  for (Index position = 0; position < preferred_used_; ++position) {
    if (std::ranges::count(locked, used_[position]) == 0) continue;
    const double value = reduced(position, position);
    reduced.row(position).setZero();
    reduced.col(position).setZero();
    reduced(position, position) = value;
  }
  pairs_ = symmetric_eigenpairs(context, (reduced + reduced.transpose()) / 2, wanted);
}

Matrix RitzPairs::in_basis(const Matrix& coordinates, Index columns) const {
  Matrix coefficients = Matrix::Zero(basis_size_, columns);
  const Matrix solved = solve_transposed(factor_, coordinates);
  coefficients(used_, Eigen::seqN(0, solved.cols())) = solved;
  return coefficients;
}

Matrix RitzPairs::coefficients(Index count) const {
  return in_basis(pairs_.vectors.leftCols(min(count, size())), count);
}

RitzPairs::Directions RitzPairs::steps_taken(Index count, const std::vector<Index>& moving) const {
  const Index others = max(size() - count, 0);
  const Index new_rows = size() - preferred_used_;
  Matrix basis(others, min(others, std::ssize(moving)));
  Index rank = 0;
  for (const Index column : moving) {
    if (rank == basis.cols()) break;
    Vector step = pairs_.vectors.bottomRightCorner(new_rows, others).transpose() *
                  pairs_.vectors.col(column).tail(new_rows);
    const double length = step.norm();
    for (int pass = 0; pass < 2; ++pass)
      step -= basis.leftCols(rank) * (basis.leftCols(rank).transpose() * step);
    if (step.norm() > 1e-6 * length) basis.col(rank++) = step.normalized();
  }
  const Matrix steps = basis.leftCols(rank);
  return {in_basis(pairs_.vectors.rightCols(others) * steps, count),
          steps.transpose() * pairs_.values.tail(others).asDiagonal() * steps};
}

}  // namespace damascene::detail
