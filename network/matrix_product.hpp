// Fine-tuning expresses each convolution and its two gradients as products of float32 matrices.
#pragma once
#include <damascene/context.hpp>
#include <damascene/view.hpp>

namespace damascene::detail {

/// The sum over the inner index is cut into equal runs, of which the last may be shorter, and each
/// run has a matrix of the result to itself. That gives parallel work where the result is small.
struct MatrixProduct {
  /// The result's columns come in multiples of this.
  static constexpr int column_step = 16;

  View<const float, 2> left;   ///< It may have any strides.
  View<const float, 2> right;  ///< Its rows are contiguous, and aligned to 16 bytes.
  View<float, 3> result;       ///< It is contiguous, as [run][row][column].
};

namespace cpu {
void multiply_matrices(Context& context, const MatrixProduct& product);
}
namespace cuda {
void multiply_matrices(Context& context, const MatrixProduct& product);
}

}  // namespace damascene::detail
