#include "pixel_network_file.hpp"

#include <algorithm>

#include "text/escaping.hpp"

namespace damascene::detail {
namespace {

const char* input_name(int channels) {
  return channels == 3 ? "rgb" : "bands";
}

std::vector<int> weight_shape(const GraphLayer& layer) {
  return {layer.outputs, layer.kernel, layer.kernel, layer.inputs};
}

/// `tensors` has the names of the image and of the layers before this one.
GraphLayer read_layer(const Json& json, const std::vector<std::string>& tensors,
                      const SafetensorsReader& file) {
  GraphLayer layer{.name = json.at("name")};
  const auto number_of = [&](const std::string& name) {
    return static_cast<int>(std::ranges::find(tensors, name) - tensors.begin());
  };
  require(number_of(layer.name) == std::ssize(tensors), model_stage,
          fmt::format("two layers have the name {}", layer.name));
  layer.input = number_of(json.at("input"));
  if (!json.at("add").is_null()) layer.addend = number_of(json.at("add"));
  read_field(json, "in_channels", layer.inputs);
  read_field(json, "out_channels", layer.outputs);
  read_field(json, "kernel", layer.kernel);
  read_field(json, "stride", layer.stride);
  read_field(json, "upsample", layer.upsamples);
  read_field(json, "relu", layer.relu);
  layer.weights = file.tensor<Half>(layer.name + ".weight", "F16", weight_shape(layer));
  layer.biases = file.tensor<float>(layer.name + ".bias", "F32", {layer.outputs});
  return layer;
}

SharedGraph read_graph(const Json& description, const SafetensorsReader& file) {
  const Json& inputs = description.at("inputs");
  int channels = 0;
  if (inputs.is_array() && inputs.size() == 1) read_field(inputs[0], "channels", channels);
  require(channels > 1 && inputs[0].at("name") == input_name(channels), model_stage,
          fmt::format("the network's inputs are {}, and this release has only rgb or bands",
                      inputs.dump()));
  float mean = 0, scale = 0;
  read_field(inputs[0], "mean", mean);
  read_field(inputs[0], "scale", scale);
  std::vector<std::string> tensors{input_name(channels)};
  std::vector<GraphLayer> layers;
  for (const Json& json : description.at("layers")) {
    layers.push_back(read_layer(json, tensors, file));
    tensors.push_back(layers.back().name);
  }
  auto graph = std::make_shared<const Graph>(std::move(layers), mean, scale);
  require(graph->layers().front().inputs == channels, model_stage,
          fmt::format("the first layer must have the input's {} channels", channels));
  const Json& output = description.at("output");
  require(output.at("layer") == tensors.back() &&
              output.at("depth_to_space") == (graph->layers().back().outputs == 4),
          model_stage,
          "the output must be the last layer, with depth_to_space if that has 4 channels");
  return graph;
}

}  // namespace

PixelNetwork read_pixel_network(const Json& description, const SafetensorsReader& file) {
  return {read_graph(description, file), read_calibration(description.at("calibration")),
          read_threshold(description.at("thresholds"), "thin"),
          description.value("training", Json::object()).dump()};
}

void write_pixel_network(const PixelNetwork& network, nlohmann::ordered_json& description,
                         SafetensorsWriter& file) {
  using OrderedJson = nlohmann::ordered_json;
  const Graph& graph = *network.graph;
  const std::vector<GraphLayer>& layers = graph.layers();
  const int channels = layers.front().inputs;
  const auto name_of = [&](int tensor) {
    return tensor == 0 ? input_name(channels) : layers[tensor - 1].name;
  };
  description["inputs"].push_back({{"name", name_of(0)},
                                   {"channels", channels},
                                   {"mean", graph.mean()},
                                   {"scale", graph.scale()}});
  for (const GraphLayer& layer : layers) {
    description["layers"].push_back(
        {{"name", layer.name},
         {"input", name_of(layer.input)},
         {"in_channels", layer.inputs},
         {"out_channels", layer.outputs},
         {"kernel", layer.kernel},
         {"stride", layer.stride},
         {"add", layer.addend ? OrderedJson(name_of(*layer.addend)) : OrderedJson()},
         {"upsample", layer.upsamples},
         {"relu", layer.relu}});
    file.add(layer.name + ".bias", "F32", {layer.outputs}, as_bytes(std::span(layer.biases)));
  }
  for (const GraphLayer& layer : layers)
    file.add(layer.name + ".weight", "F16", weight_shape(layer),
             as_bytes(std::span(layer.weights)));
  description["output"] = {{"layer", layers.back().name},
                           {"depth_to_space", layers.back().outputs == 4}};
  description["calibration"] = calibration_json(network.calibration);
  description["thresholds"] = OrderedJson::object();
  if (network.thin_threshold) description["thresholds"]["thin"] = *network.thin_threshold;
  description["training"] = parse_json(network.training_record);
}

}  // namespace damascene::detail
