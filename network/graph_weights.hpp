// The orders in which the two back ends read a layer's weights.
#pragma once
#include <mutex>

#include "graph_arena.hpp"

namespace damascene::detail {

/// Winograd's F(2x2, 3x3) makes 2x2 outputs from 4x4 inputs, with 16 products in place of 36.
inline constexpr int winograd_products = 16;

inline bool uses_winograd(const LoweredLayer& layer) {
  return layer.kernel == 3 && layer.stride == 1;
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
  const std::vector<CpuLayerWeights>& for_cpu(Context& context, const Graph& graph);

 private:
  std::once_flag once_;
  std::vector<CpuLayerWeights> layers_;
};

/// Appends the weights as the tensor cores' lanes hold them: [output / 16][input / 16][tap][lane],
/// with eight values for each lane.
void append_for_tensor_cores(const LoweredLayer& layer, std::vector<Half>& packed);

}  // namespace damascene::detail
