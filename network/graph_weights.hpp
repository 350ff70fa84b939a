// The orders in which the two back ends read a layer's weights.
#pragma once
#include <mutex>

#include "graph_arena.hpp"

namespace damascene::detail {

/// Winograd's F(2x2, 3x3) makes 2x2 outputs from 4x4 inputs, with 16 products in place of 36.
inline constexpr int winograd_products = 16;

/// A tensor of one row or column meets only padding with all but three taps. A strip has such
/// tensors at every level, which would otherwise take most of its time.
enum class Taps { all, middle_row, middle_column };

/// A `CpuLayer` is a layer with the taps that matter for its input.
struct CpuLayer : LoweredLayer {
  CpuLayer(const Graph& graph, int number, Taps wanted)
      : LoweredLayer(graph, number), taps(kernel == 1 ? Taps::all : wanted) {}
  CpuLayer(const Graph& graph, int number, const Arena& arena)
      : CpuLayer(graph, number, taps_for(arena.tensors[graph.layers()[number].input].size)) {}

  static Taps taps_for(const Shape<2>& input) {
    return input[0] == 1 ? Taps::middle_row : input[1] == 1 ? Taps::middle_column : Taps::all;
  }
  int tap_count() const { return taps == Taps::all ? kernel * kernel : kernel; }
  /// Returns the number, in row order, of the `index`th tap that matters.
  int tap(int index) const {
    return taps == Taps::all ? index : taps == Taps::middle_row ? 3 + index : 3 * index + 1;
  }

  Taps taps;
};

inline bool uses_winograd(const CpuLayer& layer) {
  return layer.tap_count() == 9 && layer.stride == 1;
}

struct CpuLayerWeights {
  /// Winograd's weights lie as [product][output / 16][input][output % 16], and the others as
  /// [output / 16][tap][input][output % 16].
  std::vector<float> storage;
  const float* weights = nullptr;  ///< They begin at a cache line within the storage.
  std::vector<float> biases;
};

class PreparedWeights {
 public:
  const std::vector<CpuLayerWeights>& for_cpu(Context& context, const Graph& graph, Taps taps);

 private:
  std::array<std::once_flag, 3> once_;
  std::array<std::vector<CpuLayerWeights>, 3> layers_;
};

/// Appends the weights as the tensor cores' lanes hold them: [output / 16][input / 16][tap][lane],
/// with eight values for each lane.
void append_for_tensor_cores(const LoweredLayer& layer, std::vector<Half>& packed);

}  // namespace damascene::detail
