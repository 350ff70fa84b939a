#include "graph_weights.hpp"

#include "core/parallel.hpp"

namespace damascene::detail {
namespace {

/// Returns G g for three weights g, where G is the matrix of Winograd's F(2, 3).
std::array<float, 4> winograd_of(float first, float middle, float last) {
  return {first, (first + middle + last) / 2, (first - middle + last) / 2, last};
}

/// Writes the weights of the 16 outputs in one `group`.
void prepare_group(const CpuLayer& layer, const std::vector<float>& floats, int group,
                   float* weights) {
  const int taps = layer.tap_count();
  const Index matrix = Index{layer.outputs} * layer.inputs;
  for (int input = 0; input < layer.inputs; ++input) {
    for (int lane = 0; lane < channel_step; ++lane) {
      const auto weight = [&](int tap) {
        return floats[layer.weight(group * channel_step + lane, layer.tap(tap), input)];
      };
      if (!uses_winograd(layer)) {
        for (int tap = 0; tap < taps; ++tap)
          weights[((Index{group} * taps + tap) * layer.inputs + input) * channel_step + lane] =
              weight(tap);
        continue;
      }
      std::array<std::array<float, 4>, 3> rows{};
      for (int row = 0; row < 3; ++row)
        rows[row] = winograd_of(weight(3 * row), weight(3 * row + 1), weight(3 * row + 2));
      float* first = weights + (Index{group} * layer.inputs + input) * channel_step + lane;
      for (int column = 0; column < 4; ++column) {
        const auto products = winograd_of(rows[0][column], rows[1][column], rows[2][column]);
        for (int row = 0; row < 4; ++row) first[(4 * row + column) * matrix] = products[row];
      }
    }
  }
}

}  // namespace

const std::vector<CpuLayerWeights>& PreparedWeights::for_cpu(Context& context, const Graph& graph,
                                                             Taps taps) {
  std::vector<CpuLayerWeights>& layers = layers_[static_cast<int>(taps)];
  std::call_once(once_[static_cast<int>(taps)], [&] {
    // A table of all float16 values is far quicker than converting each weight.
    std::vector<float> floats(std::size_t{1} << 16);
    for (std::size_t bits = 0; bits < floats.size(); ++bits)
      floats[bits] = to_float(static_cast<Half>(bits));
    layers.resize(graph.layers().size());
    parallel_for(context, std::ssize(layers), [&](Index number) {
      const CpuLayer layer(graph, static_cast<int>(number), taps);
      const Index matrices = uses_winograd(layer) ? winograd_products : layer.tap_count();
      CpuLayerWeights& own = layers[number];
      own.storage.resize(matrices * layer.outputs * layer.inputs + channel_step);
      const auto misalignment =
          reinterpret_cast<std::uintptr_t>(own.storage.data()) / sizeof(float) % channel_step;
      float* weights = own.storage.data() + channel_step - misalignment;
      for (int group = 0; group < layer.outputs / channel_step; ++group)
        prepare_group(layer, floats, group, weights);
      own.weights = weights;
      own.biases = layer.padded_biases();
    });
  });
  return layers;
}

void append_for_tensor_cores(const LoweredLayer& layer, std::vector<Half>& packed) {
  const int taps = layer.kernel * layer.kernel;
  const std::size_t start = packed.size();
  packed.resize(start + std::size_t{1} * layer.outputs * layer.inputs * taps);
  Half* next = &packed[start];
  for (int outputs = 0; outputs < layer.outputs; outputs += channel_step) {
    for (int inputs = 0; inputs < layer.inputs; inputs += channel_step) {
      for (int tap = 0; tap < taps; ++tap) {
        for (int lane = 0; lane < warp_size; ++lane) {
          // A lane has two tiles of 8 outputs, and in each two pairs of inputs that lie 8 apart.
          DAMASCENE_UNROLL
          for (int i = 0; i < 8; ++i)
            *next++ = layer.weight(outputs + i / 4 * 8 + lane / 4, tap,
                                   inputs + i / 2 % 2 * 8 + lane % 4 * 2 + i % 2);
        }
      }
    }
  }
}

}  // namespace damascene::detail
