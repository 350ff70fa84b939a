#include "graph_arena.hpp"

#include <map>

namespace damascene::detail {

LoweredLayer::LoweredLayer(const Graph& graph, int number)
    : source(graph.layers()[number]),
      kernel(number == 0 ? 1 : source.kernel),
      stride(number == 0 ? 1 : source.stride),
      true_inputs(number == 0 ? source.fan_in() : source.inputs),
      inputs(round_up(true_inputs, channel_step)),
      outputs(round_up(source.outputs, channel_step)),
      is_head(number + 1 == std::ssize(graph.layers())) {}

std::vector<float> LoweredLayer::padded_biases() const {
  std::vector<float> biases = source.biases;
  biases.resize(outputs);
  return biases;
}

Arena::Arena(const Graph& graph, const Shape<2>& image, Index element_bytes) {
  const std::vector<GraphLayer>& layers = graph.layers();
  const auto count = static_cast<int>(layers.size());
  // A tensor lives until the last tensor that is made from it has been placed.
  std::vector<int> last_use(count + 1);
  for (int number = 0; number < count; ++number) {
    last_use[layers[number].input] = number + 1;
    if (layers[number].addend) last_use[*layers[number].addend] = number + 1;
  }

  struct Block {
    Index end;
    int last_use;
  };
  std::map<Index, Block> live;
  const auto place = [&](const Shape<2>& size, Index channels, Index value_bytes) {
    constexpr Index alignment = 256;
    const auto tensor = static_cast<int>(tensors.size());
    const Index length = round_up(size[0] * size[1] * channels * value_bytes, alignment);
    std::erase_if(live, [&](const auto& entry) { return entry.second.last_use < tensor; });
    Index offset = 0;
    for (const auto& [start, block] : live) {
      if (offset + length <= start) break;
      offset = block.end;
    }
    live[offset] = {offset + length, last_use[tensor]};
    tensors.push_back({size, channels, offset});
    bytes = max(bytes, offset + length);
  };
  place(graph.size_of(1, image), LoweredLayer(graph, 0).inputs, element_bytes);
  for (int number = 0; number + 1 < count; ++number)
    place(graph.size_of(number + 1, image), LoweredLayer(graph, number).outputs, element_bytes);
  const Shape<2> head = graph.size_of(count, image);
  const Index factor = layers.back().outputs == 4 ? 2 : 1;
  place({factor * head[0], factor * head[1]}, 1, sizeof(float));
}

PatchReader patches_of(const Graph& graph, View<const float, 3> image) {
  const GraphLayer& first = graph.layers().front();
  return {image, first.kernel, first.stride, first.inputs, graph.mean(), graph.scale()};
}

}  // namespace damascene::detail
