#include "network/graph.hpp"

#include <cmath>

#include <fmt/format.h>
#include <Eigen/Core>

#include "core/checks.hpp"
#include "core/portable.hpp"
#include "graph_weights.hpp"

namespace damascene::detail {
namespace {

constexpr const char* graph_stage = "network";
constexpr int max_layers = 1000;
constexpr int max_channels = 1024;
constexpr int max_strides = 8;

bool is_finite(Half half) {
  constexpr Half exponent = 0x7c00;
  return (half & exponent) != exponent;
}

/// Checks what concerns the layer with this `number` alone, and the channels of those it reads.
void check_layer(const std::vector<GraphLayer>& layers, int number) {
  const GraphLayer& layer = layers[number];
  const auto need = [&](bool condition, const char* cause) {
    if (!condition)
      throw InvalidArgument(fmt::format("{}: the layer {} {}", graph_stage, layer.name, cause));
  };
  const auto is_earlier = [&](int tensor) { return tensor >= 1 && tensor <= number; };
  const bool is_head = number + 1 == std::ssize(layers);
  need(layer.kernel == 1 || layer.kernel == 3, "must have a kernel of 1 or 3");
  need(layer.stride == 1 || layer.stride == 2, "must have a stride of 1 or 2");
  need(layer.inputs >= 1 && layer.inputs <= max_channels, "must have 1 to 1024 inputs");
  need(is_head ? layer.outputs == 1 || layer.outputs == 4
               : layer.outputs >= 8 && layer.outputs <= max_channels && layer.outputs % 8 == 0,
       is_head ? "is the head, and must have 1 or 4 outputs"
               : "must have 8 to 1024 outputs, in steps of 8");
  need(number == 0 ? layer.input == 0 : is_earlier(layer.input),
       number == 0 ? "must read the image" : "must read an earlier layer");
  need(number == 0 || layers[layer.input - 1].outputs == layer.inputs,
       "has other channels than the layer that it reads");
  need(!layer.addend ||
           (is_earlier(*layer.addend) && layers[*layer.addend - 1].outputs == layer.outputs),
       "must add an earlier layer with the same channels");
  need(layer.addend || !layer.upsamples, "has nothing to upsample");
  need(std::ssize(layer.weights) == Index{layer.outputs} * layer.fan_in() &&
           std::ssize(layer.biases) == layer.outputs,
       "has the wrong number of weights or biases");
  need(std::ranges::all_of(layer.weights, is_finite) &&
           std::ranges::all_of(layer.biases, [](float bias) { return std::isfinite(bias); }),
       "has a weight or a bias that is not finite");
}

}  // namespace

float to_float(Half half) {
  return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(half));
}

Half to_half(float value) {
  return Eigen::numext::bit_cast<Half>(Eigen::half(value));
}

Graph::Graph(std::vector<GraphLayer> layers, float mean, float scale)
    : layers_(std::move(layers)),
      mean_(mean),
      scale_(scale),
      levels_{0},
      prepared_(std::make_shared<PreparedWeights>()) {
  require_range(graph_stage, "the number of layers", static_cast<double>(layers_.size()), 1,
                max_layers);
  require_range(graph_stage, "the input's mean", mean, -100, 100);
  require_range(graph_stage, "the input's scale", scale, -100, 100);
  std::vector<Index> radii{0};
  for (int number = 0; number < std::ssize(layers_); ++number) {
    check_layer(layers_, number);
    const GraphLayer& layer = layers_[number];
    const int level = levels_[layer.input] + layer.stride - 1;
    require_range(graph_stage, "the number of strides on the way to " + layer.name, level, 0,
                  max_strides);
    Index radius = radii[layer.input] + (Index{layer.kernel / 2} << levels_[layer.input]);
    if (layer.addend) {
      const int other = levels_[*layer.addend];
      require(other == level + (layer.upsamples ? 1 : 0), graph_stage,
              fmt::format("the layer {} adds one of another size", layer.name));
      radius = max(radius, radii[*layer.addend] + (layer.upsamples ? Index{1} << other : 0));
    }
    levels_.push_back(level);
    radii.push_back(radius);
    // The CPU computes blocks of 2x2 outputs, whose rounding depends on where they begin.
    alignment_ = max(alignment_, Index{2} << level);
  }
  require(levels_.back() == (layers_.back().outputs == 4 ? 1 : 0), graph_stage,
          "the head must have one output at full size, or four at half size");
  receptive_radius_ = radii.back() + levels_.back();
}

Shape<2> Graph::size_of(int tensor, const Shape<2>& image) const {
  const Index cell = Index{1} << levels_[tensor];
  return {divide_up(image[0], cell), divide_up(image[1], cell)};
}

}  // namespace damascene::detail
