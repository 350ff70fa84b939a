// A model whose file gives no ranges gets them from patterns of the highest contrast, which drive a
// network further than nearly any photograph does.
#include "../backends.hpp"
#include "../packed_weights.hpp"
#include "formats.hpp"

namespace damascene::detail {
namespace {

constexpr Index pattern_side = 192;

/// Returns a board of squares of this side, each of which is at random dark or bright in each band.
Array<float, 4> board(Index square, Index bands) {
  Array<float, 4> image({1, pattern_side, pattern_side, bands});
  for (Index index = 0; index < image.size(); ++index) {
    const Index y = index / bands / pattern_side, x = index / bands % pattern_side;
    const Index cell = (y / square * pattern_side + x / square) * bands + index % bands;
    image.data()[index] = std::round(random_unit(square, cell));
  }
  return image;
}

void widen(float& range, const Tensor& tensor) {
  const float* values = tensor.floats(0, 0, 0);
  for (Index i = 0; i < tensor.bytes() / Index{sizeof(float)}; ++i)
    range = max(range, std::abs(values[i]));
}

/// Rounding up to three bits hides how the floats of one processor differ from another's.
float with_headroom(float range) {
  constexpr float headroom = 1.5F;
  int exponent = 0;
  const float fraction = std::frexp(headroom * min(range, max_range), &exponent);
  return std::ldexp(std::ceil(8 * fraction) / 8, exponent);
}

}  // namespace

std::vector<LayerRange> probe_ranges(const Graph& graph, int threads) {
  Context context({.backend = Backend::cpu, .threads = threads});
  // These weights are not kept, since a caller who wants integers has no use for them.
  PackedWeights weights;
  std::vector<LayerRange> ranges(graph.size() - 1);
  const Arena arena(context, graph, {1, pattern_side, pattern_side});
  const Array<std::byte, 1> memory(context, {arena.bytes});
  for (const Index square : {1, 2, 5, 13, 47}) {
    for (const int bands : {1, graph.bands()}) {
      const Array<float, 4> image = board(square, bands);
      const Feed feed{{1, pattern_side, pattern_side}, image};
      for (int index = 0; index < graph.size(); ++index) {
        const Node& node = graph.nodes()[index];
        Call call = arena.call(context, graph, index, feed, memory.data());
        call.packed =
            std::bind_front(&PackedWeights::get, &weights, std::ref(context), std::cref(node));
        if (const auto* op = std::get_if<ops::Convolution>(&node.op)) {
          cpu::convolve(context, call,
                        {op->problem_of(call).filter, call.inputs[0], call.output, op->stride});
          widen(ranges[index - 1].sum, call.output);
        }
        cpu::forward(context, node.op, call);
        if (index > 0) widen(ranges[index - 1].value, call.output);
      }
    }
  }
  for (LayerRange& range : ranges) range = {with_headroom(range.sum), with_headroom(range.value)};
  return ranges;
}

}  // namespace damascene::detail
