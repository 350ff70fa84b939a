// These helpers make a small graph with every kind of layer, and run a graph as it is defined.
#pragma once
#include <numeric>

#include "network/graph.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {

/// The head has 4 outputs at half size, or else 1 at full size.
inline std::vector<detail::GraphLayer> random_layers(int head_outputs, unsigned seed = 1) {
  const int stride = head_outputs == 4 ? 2 : 1;
  std::vector<detail::GraphLayer> layers{
      {.input = 0, .inputs = 3, .outputs = 24, .stride = stride},
      {.input = 1, .inputs = 24, .outputs = 48, .stride = 2},
      {.input = 2, .inputs = 48, .outputs = 8},
      {.input = 3, .inputs = 8, .outputs = 48, .addend = 2},
      {.input = 4, .inputs = 48, .outputs = 160, .kernel = 1, .stride = 2},
      {.input = 5, .inputs = 160, .outputs = 48, .relu = false},
      {.input = 4, .inputs = 48, .outputs = 48, .kernel = 1, .addend = 6, .upsamples = true},
      {.input = 7, .inputs = 48, .outputs = 32},
      {.input = 1, .inputs = 24, .outputs = 32, .addend = 8, .upsamples = true},
      {.input = 9, .inputs = 32, .outputs = head_outputs, .relu = false}};
  for (detail::GraphLayer& layer : layers) {
    layer.name = "layer" + std::to_string(&layer - layers.data());
    const double bound = std::sqrt(4.0 / layer.fan_in());
    const Shape<1> count{Index{layer.outputs} * layer.fan_in()};
    for (const double weight : values_of(random_array(count, ++seed, -bound, bound)))
      layer.weights.push_back(detail::to_half(static_cast<float>(weight)));
    for (const double bias : values_of(random_array(Shape<1>{layer.outputs}, ++seed, -0.2, 0.2)))
      layer.biases.push_back(static_cast<float>(bias));
  }
  return layers;
}

inline detail::SharedGraph graph_of(std::vector<detail::GraphLayer> layers) {
  return std::make_shared<detail::Graph>(std::move(layers), 0.5F, 4.0F);
}

inline double upsampled(View<const double, 3> coarse, Index y, Index x, Index channel) {
  double sum = 0;
  for (int tap = 0; tap < 4; ++tap) {
    const double row = static_cast<double>(y) / 2 - 0.25,
                 column = static_cast<double>(x) / 2 - 0.25;
    const double tap_y = std::floor(row) + (tap < 2 ? 0 : 1), tap_x = std::floor(column) + tap % 2;
    sum += (1 - std::abs(row - tap_y)) * (1 - std::abs(column - tap_x)) *
           coarse(std::clamp<Index>(std::lround(tap_y), 0, coarse.shape(0) - 1),
                  std::clamp<Index>(std::lround(tap_x), 0, coarse.shape(1) - 1), channel);
  }
  return sum;
}

inline Array<double, 3> defined_layer(const detail::GraphLayer& layer,
                                      const std::vector<Array<double, 3>>& tensors) {
  const View<const double, 3> input = tensors[layer.input];
  Array<double, 3> result({(input.shape(0) - 1) / layer.stride + 1,
                           (input.shape(1) - 1) / layer.stride + 1, layer.outputs});
  std::vector<float> weights(layer.weights.size());
  std::ranges::transform(layer.weights, weights.begin(), detail::to_float);
  for (Index i = 0; i < result.size(); ++i) {
    const Index output = i % layer.outputs, pixel = i / layer.outputs;
    const Index y = pixel / result.shape(1), x = pixel % result.shape(1);
    double sum = layer.biases[output];
    for (Index tap = 0; tap < Index{layer.kernel} * layer.kernel; ++tap) {
      const Index row = y * layer.stride + tap / layer.kernel - layer.kernel / 2;
      const Index column = x * layer.stride + tap % layer.kernel - layer.kernel / 2;
      if (row < 0 || row >= input.shape(0) || column < 0 || column >= input.shape(1)) continue;
      const double* values = &input(row, column, 0);
      sum = std::inner_product(values, values + layer.inputs,
                               &weights[output * layer.fan_in() + tap * layer.inputs], sum);
    }
    if (layer.addend) {
      const View<const double, 3> addend = tensors[*layer.addend];
      sum += layer.upsamples ? upsampled(addend, y, x, output) : addend(y, x, output);
    }
    result(y, x, output) = layer.relu ? std::max(sum, 0.0) : sum;
  }
  return result;
}

inline Array<double, 2> defined_logits(const detail::Graph& graph, View<const float, 3> image) {
  std::vector<Array<double, 3>> tensors;
  tensors.emplace_back(image.shape());
  std::ranges::transform(values_of(image), tensors[0].data(),
                         [&](double value) { return (value - graph.mean()) * graph.scale(); });
  for (const detail::GraphLayer& layer : graph.layers())
    tensors.push_back(defined_layer(layer, tensors));
  const Index side = graph.layers().back().outputs == 4 ? 2 : 1;
  Array<double, 2> logits({image.shape(0), image.shape(1)});
  for (Index y = 0; y < logits.shape(0); ++y) {
    for (Index x = 0; x < logits.shape(1); ++x)
      logits(y, x) = tensors.back()(y / side, x / side, y % side * side + x % side);
  }
  return logits;
}

}  // namespace damascene::test
