// All tensors of one pass lie in one block of memory, where later ones take the place of dead ones.
#pragma once
#include "core/launch_plan.hpp"
#include "network/graph.hpp"

namespace damascene::detail {

/// Channels are padded with zeros to a multiple of this, which is one tensor-core tile.
inline constexpr int channel_step = 16;

/// A `LoweredLayer` describes a layer as the kernels see it. The first layer becomes a 1x1
/// convolution of the image's patches, since the image has too few channels to fill a tile.
struct LoweredLayer {
  LoweredLayer(const Graph& graph, int number);

  /// Returns 0 for the padding. `tap` counts the kernel's offsets in row order.
  Half weight(int output, int tap, int input) const {
    if (output >= source.outputs || input >= true_inputs) return 0;
    return source.weights[(Index{output} * kernel * kernel + tap) * true_inputs + input];
  }
  std::vector<float> padded_biases() const;

  const GraphLayer& source;
  int kernel;
  int stride;
  int true_inputs;
  int inputs;   ///< The padding counts too.
  int outputs;  ///< The padding counts too.
  bool is_head;
};

struct ArenaTensor {
  Shape<2> size;
  Index channels;
  Index offset;  ///< It counts bytes from the arena's start.
};

/// Tensor 0 holds the image's patches, at the size of the first layer's result. The head's tensor
/// is a plane of float logits, whose sides may be one longer than the image's.
struct Arena {
  /// The other tensors' values each take `element_bytes`.
  Arena(const Graph& graph, const Shape<2>& image, Index element_bytes);

  /// Returns the size of a layer's convolution, which for the head may be half of its tensor's.
  Shape<2> result_size(const LoweredLayer& layer, int number) const {
    const Index side = layer.is_head && layer.source.outputs == 4 ? 2 : 1;
    return {tensors[number + 1].size[0] / side, tensors[number + 1].size[1] / side};
  }

  std::vector<ArenaTensor> tensors;
  Index bytes = 0;
};

/// `PatchReader` gives the values that the first layer sees around each of its output pixels.
struct PatchReader {
  View<const float, 3> image;
  int kernel, stride, channels;
  float mean, scale;

  /// `index` counts over [ky][kx][channel], and then over padding.
  DAMASCENE_PORTABLE float operator()(Index y, Index x, int index) const {
    const int tap = index / channels;
    const Index row = y * stride + tap / kernel - kernel / 2;
    const Index column = x * stride + tap % kernel - kernel / 2;
    if (tap >= kernel * kernel || !within(row, image.shape(0)) || !within(column, image.shape(1)))
      return 0;
    return (image(row, column, image.shape(2) == 1 ? 0 : index % channels) - mean) * scale;
  }
};

PatchReader patches_of(const Graph& graph, View<const float, 3> image);

/// Bilinear upsampling takes 3/4 from a pixel's own cell and 1/4 from this neighbour of it.
template <class T>
constexpr T nearer_cell(T pixel, T cells) {
  return min(max(pixel / 2 + (pixel % 2 == 0 ? -1 : 1), 0), cells - 1);
}

/// Copies a tile's logits out of the arena.
struct TakeLogits {
  static constexpr KernelName name{"network", "take_logits"};
  View<const float, 2> head;
  View<float, 2> logits;

  DAMASCENE_PORTABLE void operator()(Index /*plane*/, Index y, Index x) const {
    // In this order NaN, which a file's weights can cause, gives the lowest logit.
    logits(y, x) = min(max(-largest_logit, head(y, x)), largest_logit);
  }
};

// `run_layers` fills the `memory` of an arena for `image`, up to the head's tensor.
namespace cpu {
Index layer_scratch_bytes(const Context& context, const Graph& graph, const Arena& arena);
void run_layers(Context& context, const SharedGraph& graph, View<const float, 3> image,
                const Arena& arena, std::byte* memory);
}  // namespace cpu
namespace cuda {
void run_layers(Context& context, const SharedGraph& graph, View<const float, 3> image,
                const Arena& arena, std::byte* memory);
}  // namespace cuda

}  // namespace damascene::detail
