// On the pixel grid, the Laplacian is applied as a stencil.
#pragma once
#include <damascene/eigensolver.hpp>

#include "core/launch_plan.hpp"
#include "product.hpp"

namespace damascene::detail {

inline constexpr int stencil_radius = 5;
/// This many offsets follow the centre in row order. Symmetry gives the others.
inline constexpr int forward_links = 40;
/// A GPU thread takes this many rows at once, so that each value of x it loads serves several.
inline constexpr int stencil_rows = 4;

constexpr bool in_stencil(int dy, int dx) {
  return dy * dy + dx * dx <= stencil_radius * stencil_radius;
}

constexpr bool is_forward(int dy, int dx) {
  return dy > 0 || (dy == 0 && dx > 0);
}

/// Returns 0 for the centre, and 1 to 40 for the forward offsets.
constexpr int plane_of(int dy, int dx) {
  return dx + (dy == 0 ? 0 : dy < 4 ? 9 * dy + 1 : dy == 4 ? 36 : 40);
}

/// A `StencilView` holds D^-1/2 W D^-1/2. Zeros pad each plane, so kernels need no border test.
struct StencilView {
  const float* weights;  ///< `weights` points to pixel (0, 0) of the first plane.
  Index plane_stride;
  Index pitch;
  Index height;
  Index width;
  /// A GPU takes the tiles in reverse every other time, while its cache still holds the last ones.
  bool is_reversed = false;

  /// Returns where the weight at an offset lies, relative to the pixel's place in the first plane.
  constexpr Index link(int dy, int dx) const {
    return is_forward(dy, dx) ? plane_of(dy, dx) * plane_stride
                              : plane_of(-dy, -dx) * plane_stride + dy * pitch + dx;
  }
  constexpr const float* pixel(Index y, Index x) const { return weights + y * pitch + x; }
};

class StencilOperator {
 public:
  /// @throws InvalidArgument for a bad offset.
  StencilOperator(Context& context, const StencilGraph& graph);

  /// Returns the bytes that an operator for a grid of this size holds.
  static Index bytes(const Shape<2>& size);

  /// The constructor does not wait to check the weights. It leaves this word in the context's
  /// memory, for the caller to fetch with other results and give to `require_valid_weights`.
  const std::uint64_t* last_bad_pixel() const { return last_bad_pixel_.data(); }
  void require_valid_weights(std::uint64_t last_bad_pixel) const;

  void apply(Context& context, const Product& product) const;
  Index nodes() const { return view_.height * view_.width; }
  const StencilView& view() const { return view_; }
  /// Returns the diagonal of D^1/2, which is also an eigenvector for the eigenvalue 0.
  View<const float, 2> root_degrees() const { return root_degrees_; }

 private:
  Array<std::uint64_t, 1> last_bad_pixel_;
  Array<float, 2> root_degrees_;
  Array<float, 3> weights_;
  mutable StencilView view_;
};

namespace cpu {
void apply_stencil(Context& context, const StencilView& stencil, const Product& product);
}
namespace cuda {
void apply_stencil(Context& context, const StencilView& stencil, const Product& product);
}

}  // namespace damascene::detail
