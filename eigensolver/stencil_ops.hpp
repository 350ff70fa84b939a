// These functors turn the caller's graph into the normalised stencil.
#pragma once
#include "stencil.hpp"

namespace damascene::detail {

/// An `InputStencil` maps the stencil's planes to the caller's. The centre's source is unused.
struct InputStencil {
  struct Source {
    std::int8_t dy, dx;  ///< `dy` and `dx` give the forward offset.
    bool present;
    bool reversed;  ///< The caller gave the opposite offset.
    /// `start` leads from a pixel's place in the caller's first plane to its forward weight.
    Index start;
    Index back;  ///< `back` leads likewise to the weight that ends at the pixel.
  };

  View<const float, 3> weights;
  float self_weight;
  Source sources[forward_links + 1];

  bool is_complete = false;

  /// Says whether all of a pixel's links exist, so that none needs a test.
  DAMASCENE_PORTABLE bool has_all(Index y, Index x) const {
    return is_complete && within(y - stencil_radius, weights.shape(1) - 2 * stencil_radius) &&
           within(x - stencil_radius, weights.shape(2) - 2 * stencil_radius);
  }

  /// Returns the weight from (y, x) along a forward offset, or 0 if either end lies outside.
  DAMASCENE_PORTABLE float forward(Index plane, Index y, Index x) const {
    const Source& source = sources[plane];
    const Index width = weights.shape(2);
    const bool linked = source.present && y >= 0 && y + source.dy < weights.shape(1) &&
                        within(x, width) && within(x + source.dx, width);
    return linked ? weights.data()[source.start + y * weights.stride(1) + x * weights.stride(2)]
                  : 0.0F;
  }
};

struct SumDegrees {
  static constexpr KernelName name{"eigensolver", "sum_degrees"};
  InputStencil given;
  View<float, 2> diagonal;
  View<float, 2> root_degrees;
  /// The value is one more than the pixel's index in row order, or 0 if no weight is bad.
  std::uint64_t* last_bad_pixel;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    float degree = given.self_weight;
    bool valid = true;
    const auto add = [&](const InputStencil::Source& source, float forward, float backward) {
      const float given_here = source.reversed ? backward : forward;
      valid &= given_here >= 0 && given_here <= largest_weight;
      degree += forward + backward;
    };
    if (given.has_all(y, x)) {
      const float* pixel = &given.weights(0, y, x);
      DAMASCENE_UNROLL
      for (int plane = 1; plane <= forward_links; ++plane) {
        const InputStencil::Source& source = given.sources[plane];
        add(source, pixel[source.start], pixel[source.back]);
      }
    } else {
      DAMASCENE_UNROLL
      for (int plane = 1; plane <= forward_links; ++plane) {
        const InputStencil::Source& source = given.sources[plane];
        add(source, given.forward(plane, y, x), given.forward(plane, y - source.dy, x - source.dx));
      }
    }
    if (!valid) atomic_max(*last_bad_pixel, y * diagonal.shape(1) + x + 1);
    diagonal(y, x) = degree > 0 ? given.self_weight / degree : 1.0F;
    root_degrees(y, x) = degree > 0 ? sqrtf(degree) : 1.0F;
  }
};

/// `NormaliseWeights` fills the stencil's planes and their margins, except for the diagonal, which
/// `SumDegrees` wrote. Each call handles one position in several planes.
struct NormaliseWeights {
  static constexpr KernelName name{"eigensolver", "normalise_weights"};
  static constexpr int planes_at_once = 8;
  InputStencil given;
  View<const float, 2> root_degrees;
  View<float, 3> padded;
  Rect inside;

  DAMASCENE_PORTABLE void operator()(Index group, Index row, Index column) const {
    const Index y = row - inside.y;
    const Index x = column - inside.x;
    const Index first = 1 + group * planes_at_once;
    float weights[planes_at_once] = {};
    if (given.has_all(y, x)) {
      const float *pixel = &given.weights(0, y, x), *root = &root_degrees(y, x);
      float others[planes_at_once];
      // A division has a branch, which later loads could not pass.
      DAMASCENE_UNROLL
      for (int i = 0; i < planes_at_once; ++i) {
        const InputStencil::Source& source = given.sources[first + i];
        weights[i] = pixel[source.start];
        others[i] = root[source.dy * inside.width + source.dx];
      }
      DAMASCENE_UNROLL
      for (int i = 0; i < planes_at_once; ++i) weights[i] /= *root * others[i];
    } else if (within(y, inside.height) && within(x, inside.width)) {
      DAMASCENE_UNROLL
      for (int i = 0; i < planes_at_once; ++i) {
        const InputStencil::Source& source = given.sources[first + i];
        const float other = root_degrees(min(y + source.dy, inside.height - 1),
                                         min(max(x + source.dx, 0), inside.width - 1));
        weights[i] = given.forward(first + i, y, x) / (root_degrees(y, x) * other);
      }
    } else if (group == 0) {
      padded(0, row, column) = 0;
    }
    DAMASCENE_UNROLL
    for (int i = 0; i < planes_at_once; ++i) padded(first + i, row, column) = weights[i];
  }
};

}  // namespace damascene::detail
