// From the caller's graph to the normalised stencil.
#pragma once
#include "eigensolver/stencil.hpp"

namespace damascene::detail {

/// A pixel's 81 weights then sum to a finite float.
inline constexpr float largest_weight = 1e36F;

struct LinkSource {
  std::int8_t dy, dx;  ///< The forward offset.
  std::int8_t plane;   ///< The caller's, or -1 for none.
  bool reversed;       ///< The caller gave the opposite offset.
};

/// Fills the stencil's planes and their margins. Returns 0, or one more than a bad pixel's index.
struct GatherWeights {
  static constexpr KernelName name{"eigensolver", "gather_weights"};
  View<const float, 3> given;
  float self_weight;
  LinkSource sources[forward_links + 1];
  View<float, 3> padded;
  Rect inside;

  DAMASCENE_PORTABLE std::uint64_t operator()(Index plane, Index row, Index column) const {
    const LinkSource source = sources[plane];
    const Index y = row - inside.y;
    const Index x = column - inside.x;
    const bool linked = y >= 0 && y + source.dy < inside.height && within(x, inside.width) &&
                        within(x + source.dx, inside.width);
    float weight = linked && plane == 0 ? self_weight : 0.0F;
    if (linked && source.plane >= 0) {
      weight = source.reversed ? given(source.plane, y + source.dy, x + source.dx)
                               : given(source.plane, y, x);
    }
    padded(plane, row, column) = weight;
    return weight >= 0 && weight <= largest_weight ? 0 : y * inside.width + x + 1;
  }
};

struct SumDegrees {
  static constexpr KernelName name{"eigensolver", "sum_degrees"};
  StencilView stencil;
  View<float, 2> diagonal;
  View<float, 2> root_degrees;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    const float* pixel = stencil.pixel(y, x);
    float degree = 0;
    DAMASCENE_UNROLL
    for (int dy = -stencil_radius; dy <= stencil_radius; ++dy) {
      DAMASCENE_UNROLL
      for (int dx = -stencil_radius; dx <= stencil_radius; ++dx) {
        if (in_stencil(dy, dx)) degree += pixel[stencil.link(dy, dx)];
      }
    }
    if (degree == 0) diagonal(y, x) = degree = 1;
    root_degrees(y, x) = sqrtf(degree);
  }
};

struct NormaliseWeights {
  static constexpr KernelName name{"eigensolver", "normalise_weights"};
  LinkSource sources[forward_links + 1];
  View<const float, 2> root_degrees;
  View<float, 3> weights;

  DAMASCENE_PORTABLE void operator()(Index plane, Index y, Index x) const {
    float& weight = weights(plane, y, x);
    if (weight > 0)
      weight /= root_degrees(y, x) * root_degrees(y + sources[plane].dy, x + sources[plane].dx);
  }
};

}  // namespace damascene::detail
