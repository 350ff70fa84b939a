#include "pixel_network_file.hpp"

#include <algorithm>

#include "text/escaping.hpp"

namespace damascene::detail {
namespace {

const char* input_name(int channels) {
  return channels == 3 ? "rgb" : "bands";
}

/// Appends a layer's node. The first layer's is a 1x1 convolution of the patches in `nodes[0]`.
void read_layer(const Json& json, const SafetensorsReader& file, std::vector<Node>& nodes) {
  auto [node, op, inputs] = read_layer_entry(json, nodes);
  node.weights =
      file.tensor<Half>(node.name + ".weight", "F16", {op.outputs, op.kernel, op.kernel, inputs});
  node.biases = file.tensor<float>(node.name + ".bias", "F32", {op.outputs});
  const bool is_first = nodes.size() == 1;
  require(is_first ? node.inputs == std::vector{0} : std::ranges::count(node.inputs, 0) == 0,
          model_stage,
          fmt::format("the layer {} must read {}", node.name,
                      is_first ? "the image" : "an earlier layer"));
  if (auto& unfold = std::get<ops::Unfold>(nodes[0].op); is_first) {
    require(inputs == unfold.bands, model_stage,
            fmt::format("the first layer must have the input's {} channels", unfold.bands));
    unfold.kernel = std::exchange(op.kernel, 1);
    unfold.stride = std::exchange(op.stride, 1);
  }
  node.op = op;
  nodes.push_back(std::move(node));
}

std::vector<LayerRange> read_ranges(const Json& description) {
  std::vector<std::array<float, 2>> pairs;
  if (description.contains("ranges")) read_field(description, "ranges", pairs);
  std::vector<LayerRange> ranges;
  ranges.reserve(pairs.size());
  for (const auto& [sum, value] : pairs) ranges.push_back({sum, value});
  return ranges;
}

SharedGraph read_graph(const Json& description, const SafetensorsReader& file) {
  const Json& inputs = description.at("inputs");
  int channels = 0;
  if (inputs.is_array() && inputs.size() == 1) read_field(inputs[0], "channels", channels);
  require(channels > 1 && inputs[0].at("name") == input_name(channels), model_stage,
          fmt::format("the network's inputs are {}, and this release has only rgb or bands",
                      inputs.dump()));
  ops::Unfold unfold{channels};
  read_field(inputs[0], "mean", unfold.mean);
  read_field(inputs[0], "scale", unfold.scale);
  std::vector<Node> nodes{{input_name(channels), unfold}};
  for (const Json& json : description.at("layers")) read_layer(json, file, nodes);
  bool depth_to_space = false;
  read_field(description.at("output"), "depth_to_space", depth_to_space);
  require(description.at("output").at("layer") == nodes.back().name, model_stage,
          "the output must be the last layer");
  // A fault in the patches is one of the first layer.
  if (nodes.size() > 1) nodes[0].name = nodes[1].name;
  return std::make_shared<const Graph>(std::move(nodes), depth_to_space ? 2 : 1,
                                       read_ranges(description));
}

}  // namespace

LayerEntry read_layer_entry(const Json& json, const std::vector<Node>& earlier) {
  LayerEntry entry{{.name = json.at("name")}};
  const auto number_of = [&](const std::string& name) {
    return static_cast<int>(std::ranges::find(earlier, name, &Node::name) - earlier.begin());
  };
  require(number_of(entry.node.name) == std::ssize(earlier), model_stage,
          fmt::format("two layers have the name {}", entry.node.name));
  entry.node.inputs = {number_of(json.at("input"))};
  if (!json.at("add").is_null()) entry.node.inputs.push_back(number_of(json.at("add")));
  read_field(json, "in_channels", entry.input_channels);
  read_field(json, "out_channels", entry.op.outputs);
  read_field(json, "kernel", entry.op.kernel);
  read_field(json, "stride", entry.op.stride);
  read_field(json, "upsample", entry.op.upsamples);
  read_field(json, "relu", entry.op.relu);
  return entry;
}

PixelNetwork read_pixel_network(const Json& description, const SafetensorsReader& file) {
  bool drops_flanks = false;
  if (description.contains("drops_flanks")) read_field(description, "drops_flanks", drops_flanks);
  return {description.at("version") == transformer_version ? read_transformer(description, file)
                                                           : read_graph(description, file),
          read_calibration(description.at("calibration")),
          read_threshold(description.at("thresholds"), "thin"),
          description.value("training", Json::object()).dump(),
          drops_flanks ? RidgeRule::crest : RidgeRule::concave};
}

void write_pixel_network(const PixelNetwork& network, nlohmann::ordered_json& description,
                         SafetensorsWriter& file) {
  const Graph& graph = *network.graph;
  const std::vector<Node>& nodes = graph.nodes();
  const auto& unfold = std::get<ops::Unfold>(nodes[0].op);
  const auto name_of = [&](int tensor) {
    return tensor == 0 ? input_name(unfold.bands) : nodes[tensor].name;
  };
  description["inputs"].push_back({{"name", name_of(0)},
                                   {"channels", unfold.bands},
                                   {"mean", unfold.mean},
                                   {"scale", unfold.scale}});
  for (const Node& node : std::span(nodes).subspan(1))
    file.add(node.name + ".bias", "F32", {static_cast<int>(node.biases.size())},
             as_bytes(std::span(node.biases)));
  for (const Node& node : std::span(nodes).subspan(1)) {
    const auto* op = std::get_if<ops::Convolution>(&node.op);
    require(op != nullptr, model_stage, "format 3 holds only convolutions");
    const bool is_first = node.inputs[0] == 0;
    const int inputs = is_first ? unfold.bands : graph.spec(node.inputs[0]).channels;
    const int kernel = is_first ? unfold.kernel : op->kernel;
    description["layers"].push_back(
        {{"name", node.name},
         {"input", name_of(node.inputs[0])},
         {"in_channels", inputs},
         {"out_channels", op->outputs},
         {"kernel", kernel},
         {"stride", is_first ? unfold.stride : op->stride},
         {"add",
          node.inputs.size() == 2 ? nlohmann::ordered_json(name_of(node.inputs[1])) : nullptr},
         {"upsample", op->upsamples},
         {"relu", op->relu}});
    file.add(node.name + ".weight", "F16", {op->outputs, kernel, kernel, inputs},
             as_bytes(std::span(node.weights)));
  }
  description["output"] = {{"layer", nodes.back().name},
                           {"depth_to_space", graph.depth_to_space() == 2}};
  for (const LayerRange& range : graph.ranges())
    description["ranges"].push_back({range.sum, range.value});
  description["calibration"] = calibration_json(network.calibration);
  description["thresholds"] = nlohmann::ordered_json::object();
  if (network.thin_threshold) description["thresholds"]["thin"] = *network.thin_threshold;
  if (network.ridge_rule == RidgeRule::crest) description["drops_flanks"] = true;
  description["training"] = parse_json(network.training_record);
}

}  // namespace damascene::detail
