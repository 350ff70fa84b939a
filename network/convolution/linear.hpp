// A deep 1x1 layer, such as a transformer's, is a plain product of matrices. On sm_90 the copy
// engine can bring both, because an octet's pixels lie in one line.
#pragma once
#include "strips.hpp"

namespace damascene::detail {

/// A block makes one tile of pixels and outputs. One warp has the groups of 64 inputs copied into a
/// ring of stages, and two warpgroups multiply. Sizes count pieces of 16 bytes.
struct LinearLayout {
  static constexpr int pixels = 2 * StripLayout::product_rows;
  static constexpr int octets = 2 * StripLayout::deep;
  static constexpr int multiplying_warps = 8;
  static constexpr int max_stages = 8;
  /// The kernel is compiled for these `outputs`. Only the first has registers for a residual.
  static constexpr std::array<int, 3> widths{64, 192, 256};

  int outputs;
  int stages;

  /// The barriers come first. A stage holds the inputs as [octet][pixel], and then the weights.
  static constexpr int stages_at = max_stages;
  static constexpr int weights_at = octets * pixels;
  constexpr int stage() const { return octets * (pixels + outputs); }
  constexpr std::size_t bytes() const { return std::size_t{16} * (stages_at + stages * stage()); }
};

struct LinearPlan {
  LinearLayout layout;
  LaunchPlan launch;
};

/// Returns the launch that should be fastest, if the layer and the GPU suit this kernel. It gives
/// the bits of `plan_layer`'s.
std::optional<LinearPlan> plan_linear(const LayerShape& shape, const DeviceLimits& limits);

}  // namespace damascene::detail
