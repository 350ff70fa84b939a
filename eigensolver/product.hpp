// The solver works on blocks of vectors, stored [node][vector], with the normalised Laplacian
// A = I - D^-1/2 W D^-1/2.
#pragma once
#include <damascene/array.hpp>

#include "core/portable.hpp"

namespace damascene::detail {

inline constexpr const char* eigensolver_stage = "eigensolver";

using Block = Array<float, 2>;
using BlockView = View<float, 2>;

/// A block's width is a multiple of this, so that kernels load whole vectors.
inline constexpr int block_step = 8;

/// Up to this weight, a pixel's 81 weights sum to a finite float.
inline constexpr float largest_weight = 1e36F;

struct Term {
  float factor = 0;
  const float* block = nullptr;
};

/// A `Product` asks for out = a_factor A x + x_factor x - x diag(shifts) + the two terms. Each of
/// the solver's steps has this form. `out` may alias a term's block, but not `x`.
struct Product {
  const float* x;
  float* out;
  int width;
  float a_factor = 1;
  float x_factor = 0;
  const float* shifts = nullptr;
  Term terms[2];

  /// Returns the entries from `column` on, given `own` = x and `a_x` = A x there. `Vector` is a
  /// float or a short vector of floats, and `Access` loads it.
  template <class Access, class Vector>
  DAMASCENE_PORTABLE Vector result(Index node, int column, Vector own, Vector a_x) const {
    Vector sum = without_terms<Access>(column, own, a_x);
    DAMASCENE_UNROLL
    for (const Term& term : terms) {
      if (term.block != nullptr)
        sum = sum + term.factor * Access::load(term.block + node * width + column);
    }
    return sum;
  }

  template <class Access, class Vector>
  DAMASCENE_PORTABLE Vector without_terms(int column, Vector own, Vector a_x) const {
    const Vector sum = a_factor * a_x + x_factor * own;
    return shifts != nullptr ? sum - Access::load(shifts + column) * own : sum;
  }
};

inline Product product_of(BlockView x, BlockView out) {
  return {x.data(), out.data(), static_cast<int>(x.shape(1))};
}

}  // namespace damascene::detail
