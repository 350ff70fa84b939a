#include "learned/networks.hpp"

#include "core/checks.hpp"

namespace damascene::detail {
namespace {

/// Returns where a node keeps the weight that a file has at `index`.
std::size_t place_of(const Node& layer, std::size_t index) {
  const std::size_t outputs = layer.biases.size();
  return index % outputs * (layer.weights.size() / outputs) + index / outputs;
}

}  // namespace

UNet::UNet(const std::vector<int>& widths) : nodes{{"features", ops::Input{input_channels}}} {
  require_range("network", "the number of widths", static_cast<double>(widths.size()), 1, 6);
  int channels = input_channels;
  const auto last = [&] { return static_cast<int>(nodes.size()) - 1; };
  const auto append = [&](const Operator& op) -> Node& {
    return nodes.emplace_back(Node{std::to_string(nodes.size()), op, {last()}});
  };
  const auto convolve_to = [&](int width) {
    require(width > 0 && width <= 64 && width % 16 == 0, "network",
            "a width must be 16, 32, 48 or 64");
    Node& layer = append(ops::Convolution{width});
    layer.weights.resize(Index{9} * std::exchange(channels, width) * width);
    layer.biases.resize(width);
  };
  // No later layer smooths the last ones' rounding, which decides between a ridge's two pixels.
  const auto finish_with = [&](int width) {
    convolve_to(width);
    std::get<ops::Convolution>(nodes.back().op).is_precise = width <= channel_group;
  };
  std::vector<int> skip_connections;
  for (const int width : widths) {
    if (!skip_connections.empty()) append(ops::MaxPool());
    convolve_to(width);
    convolve_to(width);
    skip_connections.push_back(last());
  }
  for (std::size_t level = widths.size() - 1; level-- > 0;) {
    level == 0 ? finish_with(widths[level]) : convolve_to(widths[level]);
    const int coarse = last();
    append(ops::Add{.upsamples = true}).inputs = {skip_connections[level], coarse};
  }
  finish_with(16);
  finish_with(16);
  constexpr float prior_logit = -3;
  append(ops::SignedSum{prior_logit});
}

std::vector<int> UNet::widths() const {
  std::vector<int> widths;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (node == 0 || std::holds_alternative<ops::MaxPool>(nodes[node].op))
      widths.push_back(static_cast<int>(nodes[node + 1].biases.size()));
  }
  return widths;
}

std::vector<Node*> UNet::layers() {
  std::vector<Node*> layers;
  for (Node& node : nodes) {
    if (!node.weights.empty()) layers.push_back(&node);
  }
  return layers;
}

UNet random_unet(const std::vector<int>& widths, std::uint64_t seed) {
  UNet network(widths);
  const std::vector<Node*> layers = network.layers();
  Index counter = 0;
  for (Node* layer : layers) {
    const float gain = layer == layers.back() ? 0.1F : 0.85F;
    const std::size_t fan_in = layer->weights.size() / layer->biases.size();
    const float bound = gain * std::sqrt(6 / static_cast<float>(fan_in));
    for (std::size_t i = 0; i < layer->weights.size(); ++i)
      layer->weights[place_of(*layer, i)] = to_half(bound * (2 * random_unit(seed, counter++) - 1));
    counter += std::ssize(layer->biases);
  }
  return network;
}

QuantisedLayer quantised_layer(const Node& layer) {
  float largest = 0x1p-12F;
  for (const Half weight : layer.weights) largest = max(largest, std::abs(to_float(weight)));
  QuantisedLayer rounded{
      static_cast<int>(std::ceil(std::log2(largest / QuantisedLayer::largest_weight)))};
  const auto add = [&](float value) {
    rounded.multiples.push_back(
        static_cast<int>(std::lround(std::ldexp(value, -rounded.exponent))));
  };
  for (std::size_t i = 0; i < layer.weights.size(); ++i)
    add(to_float(layer.weights[place_of(layer, i)]));
  std::ranges::for_each(layer.biases, add);
  return rounded;
}

void set_layer(Node& layer, const QuantisedLayer& rounded) {
  const float unit = std::ldexp(1.0F, rounded.exponent);
  auto next = rounded.multiples.begin();
  for (std::size_t i = 0; i < layer.weights.size(); ++i)
    layer.weights[place_of(layer, i)] = to_half(unit * static_cast<float>(*next++));
  for (float& bias : layer.biases) bias = unit * static_cast<float>(*next++);
}

}  // namespace damascene::detail
