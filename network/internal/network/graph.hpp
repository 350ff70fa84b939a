// A network as a graph of convolutions, from an image's pixels to one logit for each of them.
#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <damascene/array.hpp>

namespace damascene::detail {

/// A `Half` holds the bits of a float16.
using Half = std::uint16_t;
float to_float(Half half);
Half to_half(float value);

/// A layer is a convolution with zero padding and a bias, then an optional sum, then an optional
/// ReLU. Tensor 0 is the image, and tensor i + 1 is the result of layer i.
struct GraphLayer {
  std::string name;
  int input = 0;  ///< The convolution reads this tensor.
  int inputs = 0;
  int outputs = 0;
  int kernel = 3;             ///< The side is 1 or 3.
  int stride = 1;             ///< A stride of 2 turns n pixels into (n + 1) / 2.
  std::optional<int> addend;  ///< This earlier tensor is added to the convolution's result.
  bool upsamples = false;     ///< The addend has half the sides, and is enlarged bilinearly.
  bool relu = true;
  std::vector<Half> weights;  ///< They lie as [output][ky][kx][input].
  std::vector<float> biases;

  /// Counts the weights of one output.
  int fan_in() const { return kernel * kernel * inputs; }
};

class PreparedWeights;

/// Only the first layer reads the image. The last one is the head: it has one channel at full size,
/// or four at half size, of which channel 2 dy + dx at (y, x) is the pixel (2 y + dy, 2 x + dx).
class Graph {
 public:
  /// The network sees a pixel's value v as (v - `mean`) x `scale`.
  /// @throws InvalidArgument that names the layer and the cause.
  Graph(std::vector<GraphLayer> layers, float mean, float scale);

  const std::vector<GraphLayer>& layers() const { return layers_; }
  float mean() const { return mean_; }
  float scale() const { return scale_; }

  /// Returns the height and width of a tensor, for an image of this size.
  Shape<2> size_of(int tensor, const Shape<2>& image) const;
  /// A part of an image is computed just as the whole is, if its corner lies at multiples of this.
  Index alignment() const { return alignment_; }
  /// Returns the radius of the receptive field: no pixel further away affects a logit.
  Index receptive_radius() const { return receptive_radius_; }

  /// Returns the weights as the CPU reads them. They are made on first use, and shared by all.
  PreparedWeights& prepared() const { return *prepared_; }

 private:
  std::vector<GraphLayer> layers_;
  float mean_;
  float scale_;
  std::vector<int> levels_;  ///< A tensor of level n has 1 / 2^n of the image's sides.
  Index alignment_ = 1;
  Index receptive_radius_ = 0;
  std::shared_ptr<PreparedWeights> prepared_;
};

using SharedGraph = std::shared_ptr<const Graph>;

/// No logit is larger than this in size, whatever the weights are.
inline constexpr float largest_logit = 30;

/// Writes the logits of `image` [y][x][channel], where one gray channel serves for all. Both lie in
/// the context's memory. It works in tiles of `tile_side` plus a halo, which change no result. A
/// GPU keeps its activations in float16, and the CPU in float32.
void run_graph(Context& context, const SharedGraph& graph, View<const float, 3> image,
               Index tile_side, View<float, 2> logits);

/// The logits of a `GraphTile`'s `tile` depend on the pixels of its `part` alone.
struct GraphTile {
  Rect tile, part;
};

// These are the steps of `run_graph`, for a caller that never holds the whole image. `pixels` are
// those of the part, and `logits` have the image's size.
std::vector<GraphTile> graph_tiles(const Graph& graph, const Shape<2>& size, Index tile_side);
void run_graph_on_tile(Context& context, const SharedGraph& graph, View<const float, 3> pixels,
                       const GraphTile& where, View<float, 2> logits);
/// Returns the size that no part exceeds.
Shape<2> largest_part(const Graph& graph, const Shape<2>& size, Index tile_side);

/// Returns the workspace of `run_graph`.
Index graph_bytes(const Context& context, const Graph& graph, const Shape<2>& size,
                  Index tile_side);
/// Returns the bytes of the weights that stay in the context afterwards.
Index graph_table_bytes(const Context& context, const Graph& graph);

}  // namespace damascene::detail
