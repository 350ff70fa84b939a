// The solver's small dense problems are held in float64 on the host.
#pragma once
#include <initializer_list>
#include <vector>

#include "block_algebra.hpp"
#include "small_dense.hpp"

namespace damascene::detail {

/// Waits for the device, and returns the Gram matrix left^T right for each of the `pairs`.
std::vector<Matrix> inner_products(Context& context, std::initializer_list<BlockView> blocks,
                                   std::initializer_list<GramProblem::Pair> pairs);

/// Computes outputs = inputs x coefficients.
void combine_blocks(Context& context, const std::vector<BlockView>& inputs,
                    const Matrix& coefficients, const std::vector<BlockView>& outputs);

Eigenpairs symmetric_eigenpairs(Context& context, Matrix matrix, Index wanted = all_vectors);

/// Returns the workspace that any of the three calls above takes, for blocks of this shape.
Index dense_algebra_bytes(const Context& context, Index nodes, Index width);

/// `RitzPairs` holds the best approximations to eigenpairs within the span of a basis S.
class RitzPairs {
 public:
  /// `st_s` is S^T S and `st_as` is S^T A S. Only the `candidates` among S's columns are used, and
  /// only as many as float32 can tell apart. The first `preferred` candidates take priority. The
  /// `locked` ones among these must be orthonormal to the rest of them, and stay unchanged.
  /// Only the first `wanted` vectors can be asked for, and `steps_taken` needs all.
  RitzPairs(Context& context, const Matrix& st_s, const Matrix& st_as,
            const std::vector<Index>& candidates, Index preferred, Index wanted,
            const std::vector<Index>& locked = {});

  Index size() const { return pairs_.values.size(); }
  const Vector& values() const { return pairs_.values; }
  /// Returns the first `count` vectors' coefficients in S; columns beyond `size()` are 0.
  Matrix coefficients(Index count) const;

  struct Directions {
    Matrix coefficients;
    Matrix pt_ap;  ///< `pt_ap` is P^T A P for the directions P.
  };
  /// Returns an orthonormal basis, orthogonal to the first `count` vectors, of the steps that the
  /// `moving` ones among them took out of the preferred columns' span.
  Directions steps_taken(Index count, const std::vector<Index>& moving) const;

 private:
  /// Converts coordinates in the orthonormalised basis to coefficients in S.
  Matrix in_basis(const Matrix& coordinates, Index columns) const;

  Index basis_size_;
  Index preferred_used_ = 0;
  std::vector<Index> used_;
  Matrix factor_;  ///< `factor_` is the Cholesky factor of S^T S over the used columns.
  Eigenpairs pairs_;
};

}  // namespace damascene::detail
