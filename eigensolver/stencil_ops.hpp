// From the caller's graph to the normalised stencil.
#pragma once
#include "eigensolver/stencil.hpp"

namespace damascene::detail {

/// The caller's weights, in the stencil's order.
struct GivenWeights {
  struct Source {
    std::int8_t dy, dx;  ///< The forward offset.
    std::int8_t plane;   ///< The caller's, or -1 for none.
    bool reversed;       ///< The caller gave the opposite offset.
  };

  View<const float, 3> weights;
  float self_weight;
  Source sources[forward_links + 1];

  /// The weight between (y, x) and the pixel at the forward offset; 0 unless both exist.
  DAMASCENE_PORTABLE float forward(const Source& source, Index y, Index x) const {
    const Index other_y = y + source.dy;
    const Index other_x = x + source.dx;
    if (source.plane < 0 || y < 0 || other_y >= weights.shape(1) || !within(x, weights.shape(2)) ||
        !within(other_x, weights.shape(2))) {
      return 0;
    }
    return source.reversed ? weights(source.plane, other_y, other_x) : weights(source.plane, y, x);
  }
};

/// Returns one more than the index of a pixel with a bad weight, or 0.
struct SumDegrees {
  static constexpr KernelName name{"eigensolver", "sum_degrees"};
  GivenWeights given;
  View<float, 2> root_degrees;
  View<float, 2> diagonal;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index /*plane*/, Index y, Index x) const {
    float degree = given.self_weight;
    float least = 0;
    DAMASCENE_UNROLL
    for (int plane = 1; plane <= forward_links; ++plane) {
      const GivenWeights::Source& source = given.sources[plane];
      const float weight = given.forward(source, y, x);
      least = smaller(least, weight);
      degree += weight + given.forward(source, y - source.dy, x - source.dx);
    }
    root_degrees(y, x) = degree > 0 ? sqrtf(degree) : 1.0F;
    diagonal(y, x) = degree > 0 ? given.self_weight / degree : 1.0F;
    return least >= 0 && degree < INFINITY ? 0 : y * root_degrees.shape(1) + x + 1;
  }
};

struct NormaliseWeights {
  static constexpr KernelName name{"eigensolver", "normalise_weights"};
  GivenWeights given;
  View<const float, 2> root_degrees;
  View<float, 3> normalised;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const float own = root_degrees(y, x);
    DAMASCENE_UNROLL
    for (int plane = 1; plane <= forward_links; ++plane) {
      const GivenWeights::Source& source = given.sources[plane];
      const float weight = given.forward(source, y, x);
      if (weight > 0)
        normalised(plane, y, x) = weight / (own * root_degrees(y + source.dy, x + source.dx));
    }
  }
};

}  // namespace damascene::detail
