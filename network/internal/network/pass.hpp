// These calls queue a graph's work and return. A GPU keeps the activations in float16, and the CPU
// in float32 or 16-bit integers. An image's logits do not depend on the others of its batch.
#pragma once
#include "network/graph.hpp"

namespace damascene::detail {

/// Arm multiplies no more 16-bit integers at once than floats.
#ifdef __x86_64__
inline constexpr bool integers_are_faster = true;
#else
inline constexpr bool integers_are_faster = false;
#endif

/// No logit is larger than this in size, whatever the weights are.
inline constexpr float max_logit = 30;

/// `Logits` reads each pixel's logit from the head's tensor.
struct Logits {
  Tensor head;
  int shift;  ///< A pixel of the head holds a square of logits with the side 2^`shift`.

  DAMASCENE_PORTABLE int channel_of(int y, int x) const { return (y & shift) * 2 + (x & shift); }
  DAMASCENE_PORTABLE float operator()(int image, int y, int x) const {
    // In this order NaN, which a file's weights can cause, gives the lowest logit.
    return min(max(-max_logit, head.floats(image, y >> shift, x >> shift)[channel_of(y, x)]),
               max_logit);
  }
};

/// An `Arena` lays a pass's tensors out in one block, where later ones take the place of dead ones.
struct Arena {
  /// Training `keeps_all` for the way back.
  Arena(const Context& context, const Graph& graph, const Shape<3>& batch, bool keeps_all = false,
        bool in_integers = false);

  /// Returns a node's call, as yet without its parameters, for an arena that lies in `memory`.
  Call call(Context& context, const Graph& graph, int node, const Feed& feed,
            std::byte* memory) const;
  Tensor tensor(int index, std::byte* memory) const;

  std::vector<Tensor> tensors;
  std::vector<Index> offsets;
  Index bytes = 0;
};

/// Queues the graph on a batch, and calls `read` while its logits are there to be read.
void run_graph(Context& context, const SharedGraph& graph, const Feed& feed,
               const std::function<void(const Logits&)>& read);

/// Runs a graph that begins with `Unfold` on `images` [image][y][x][channel], and writes to
/// `logits` those that lie from (`top`, `left`) on. Both lie in the context's memory.
void run_graph(Context& context, const SharedGraph& graph, View<const float, 4> images,
               View<float, 3> logits, Index top = 0, Index left = 0, bool in_integers = false);

/// Returns the memory of `run_graph`.
Workspace graph_workspace(Context& context, const Graph& graph, const Shape<3>& batch,
                          bool in_integers = false);

/// The logits of a `GraphTile`'s `tile` depend on the pixels of its `part` alone.
struct GraphTile {
  Rect tile, part;
};

/// Cuts an image into tiles of about this side, which change no result.
std::vector<GraphTile> graph_tiles(const Graph& graph, const Shape<2>& size, Index tile_side);
/// Returns the size that no part exceeds.
Shape<2> largest_part(const Graph& graph, const Shape<2>& size, Index tile_side);

}  // namespace damascene::detail
