#include "network/network.hpp"

#include <span>

#include "core/checks.hpp"

namespace damascene::detail {

void Architecture::check() const {
  constexpr const char* stage = "network";
  require_range(stage, "the number of widths", static_cast<double>(widths.size()), 1, max_levels);
  for (const int width : widths) {
    require(width > 0 && width <= max_width && width % channel_group == 0, stage,
            "a width must be 16, 32, 48 or 64");
  }
}

std::vector<Step> Architecture::steps() const {
  std::vector<Step> steps;
  Layer layer{.outputs = input_channels};
  Index first = 0;
  const auto convolve_to = [&](int width) {
    layer = {layer.outputs, width, first};
    first += layer.size();
    steps.push_back({Step::Kind::convolve, layer});
  };
  for (std::size_t level = 0; level < widths.size(); ++level) {
    if (level > 0) steps.push_back({Step::Kind::pool});
    convolve_to(widths[level]);
    convolve_to(widths[level]);
  }
  for (std::size_t level = widths.size() - 1; level > 0; --level) {
    convolve_to(widths[level - 1]);
    steps.push_back({Step::Kind::upsample_add});
  }
  convolve_to(channel_group);
  convolve_to(channel_group);
  return steps;
}

std::vector<Layer> Architecture::layers() const {
  std::vector<Layer> layers;
  for (const Step& step : steps()) {
    if (step.kind == Step::Kind::convolve) layers.push_back(step.layer);
  }
  return layers;
}

Index Architecture::receptive_radius() const {
  Index cell = 1;
  Index radius = 0;
  for (const Step& step : steps()) {
    if (step.kind == Step::Kind::pool) {
      cell *= 2;
    } else {
      radius += cell;
      if (step.kind == Step::Kind::upsample_add) cell /= 2;
    }
  }
  return radius + stride() - 1;
}

Network random_network(const Architecture& architecture, std::uint64_t seed) {
  Network network{architecture, std::vector<float>(architecture.parameter_count())};
  const std::vector<Layer> layers = architecture.layers();
  for (const Layer& layer : layers) {
    const float gain = &layer == &layers.back() ? 0.1F : 0.85F;
    const float bound = gain * std::sqrt(6 / static_cast<float>(kernel_taps * layer.inputs));
    for (Index i = layer.first; i < layer.first + layer.weight_count(); ++i)
      network.parameters[i] = bound * (2 * random_unit(seed, i) - 1);
  }
  return network;
}

QuantisedLayer quantised_layer(const Network& network, const Layer& layer) {
  const std::span values(&network.parameters[layer.first], layer.size());
  float largest = 0x1p-12F;
  for (const float weight : values.first(layer.weight_count()))
    largest = max(largest, std::abs(weight));
  QuantisedLayer rounded{
      static_cast<int>(std::ceil(std::log2(largest / QuantisedLayer::largest_weight)))};
  rounded.multiples.reserve(values.size());
  for (const float value : values)
    rounded.multiples.push_back(
        static_cast<int>(std::lround(std::ldexp(value, -rounded.exponent))));
  return rounded;
}

void set_layer(Network& network, const Layer& layer, const QuantisedLayer& rounded) {
  const float unit = std::ldexp(1.0F, rounded.exponent);
  for (Index i = 0; i < layer.size(); ++i)
    network.parameters[layer.first + i] = unit * static_cast<float>(rounded.multiples[i]);
}

}  // namespace damascene::detail
