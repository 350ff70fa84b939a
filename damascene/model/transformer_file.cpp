// Format 4 holds a vision transformer under convolutions, with weights of 8 bits.
#include <bit>

#include "pixel_network_file.hpp"

namespace damascene::detail {
namespace {

class TransformerReader {
 public:
  TransformerReader(const Json& description, const SafetensorsReader& file)
      : json_(description.at("transformer")),
        file_(file),
        width_(field<int>("width")),
        epsilon_(field<float>("epsilon")) {
    require_range(model_stage, "width", width_, head_channels, ops::LayerNorm::max_channels);
    require(width_ == Index{head_channels} * field<int>("heads"), model_stage,
            "each of the transformer's heads must have 64 channels");
    const Json& inputs = description.at("inputs");
    require(inputs.size() == 1 && inputs.at(0).at("name") == "rgb" && inputs[0].at("channels") == 3,
            model_stage, "a transformer's only input is rgb");
    ops::Unfold image{3, 1, 1};
    read_field(inputs[0], "mean", image.mean);
    read_field(inputs[0], "scale", image.scale);
    nodes_.push_back({"rgb", image});
  }

  std::vector<Node> read(const Json& layers) && {
    read_blocks(read_embedding());
    for (const Json& layer : layers) read_layer(layer);
    return std::move(nodes_);
  }

 private:
  template <class T>
  T field(const char* key) const {
    T value{};
    read_field(json_, key, value);
    return value;
  }

  int append(Node node) {
    nodes_.push_back(std::move(node));
    return static_cast<int>(nodes_.size()) - 1;
  }

  /// Reads a node's parameters. The gain and the bias of a `norm` before it are folded into them.
  void read_parameters(Node& node, const std::vector<int>& shape, const std::string& norm = "") {
    const auto levels = file_.tensor<std::int8_t>(node.name + ".weight", "I8", shape);
    const auto scales = file_.tensor<float>(node.name + ".scale", "F32", {shape[0]});
    node.biases = file_.tensor<float>(node.name + ".bias", "F32", {shape[0]});
    const std::size_t inputs = levels.size() / max<std::size_t>(scales.size(), 1);
    const auto of_norm = [&](const char* part, float otherwise) {
      return norm.empty() ? std::vector(inputs, otherwise)
                          : file_.tensor<float>(norm + part, "F32", {width_});
    };
    const std::vector<float> gains = of_norm(".gain", 1), shifts = of_norm(".bias", 0);
    node.weights.resize(levels.size());
    for (std::size_t output = 0; output < scales.size(); ++output) {
      float shift = 0;
      for (std::size_t input = 0, at = output * inputs; input < inputs; ++input, ++at) {
        const float weight = scales[output] * static_cast<float>(levels[at]);
        node.weights[at] = to_half(weight * gains[input]);
        shift += weight * shifts[input];
      }
      node.biases[output] += shift;
    }
  }

  int append_linear(const std::string& name, const std::vector<int>& inputs,
                    const std::vector<int>& shape, const std::string& norm = "") {
    Node node{name, ops::Convolution{.outputs = shape[0], .kernel = 1, .relu = false}, inputs};
    read_parameters(node, shape, norm);
    return append(std::move(node));
  }

  int read_embedding() {
    const auto cell = field<int>("cell"), overlap = field<int>("overlap");
    require(cell >= 2 && cell <= 16 && std::has_single_bit(static_cast<unsigned>(cell)),
            model_stage, "a cell must have a side of 2, 4, 8 or 16");
    require_range(model_stage, "overlap", overlap, 0, 2);
    const ops::Patches patches{std::countr_zero(static_cast<unsigned>(cell)), overlap};
    const int tokens = append_linear("patches", {append({"cells", patches, {0}})},
                                     {width_, patches.side(), patches.side(), 3});
    const int side = file_.first_side("positions");
    return append({"positions",
                   ops::Positions{side},
                   {tokens},
                   file_.tensor<Half>("positions", "F16", {side, side, width_})});
  }

  void read_blocks(int tokens) {
    const auto hidden = field<int>("hidden_width"), blocks = field<int>("blocks");
    std::vector<int> results;
    for (int block = 0; block < blocks; ++block) {
      const auto name = [&](const char* part) { return fmt::format("block{}.{}", block, part); };
      const auto widened = [&](const char* part, const char* norm, int outputs) {
        const int normalised = append({name(norm), ops::LayerNorm{epsilon_}, {tokens}});
        return append_linear(name(part), {normalised}, {outputs, width_}, name(norm));
      };
      const int mixed =
          append({name("attention"), ops::Attention{}, {widened("qkv", "norm1", 3 * width_)}});
      tokens = append_linear(name("project"), {mixed, tokens}, {width_, width_});
      const int bent = widened("expand", "norm2", hidden);
      nodes_[bent].op = ops::LinearGelu{hidden};
      tokens =
          results.emplace_back(append_linear(name("contract"), {bent, tokens}, {width_, hidden}));
    }
    for (const int block : field<std::vector<int>>("taps")) {
      require(within(block, blocks), model_stage, "a tap must name one of the blocks");
      taps_.push_back(append({fmt::format("tap{}", taps_.size()),
                              ops::LayerNorm{field<float>("tap_epsilon")},
                              {results[block]}}));
    }
  }

  void read_layer(const Json& json) {
    auto [node, op, channels] = read_layer_entry(json, nodes_);
    read_parameters(node, {op.outputs, op.kernel, op.kernel, channels});
    node.op = op;
    if (json.at("input") != "tokens") return static_cast<void>(append(std::move(node)));
    require(op.kernel == 1 && op.stride == 1 && !op.upsamples && node.inputs.size() == 1 &&
                channels > 0 && channels == width_ * std::ssize(taps_),
            model_stage,
            fmt::format("the layer {} must be a plain 1x1 convolution of all taps", node.name));
    // A sum over the taps spares their joining.
    for (Index tap = 0; tap < std::ssize(taps_); ++tap) {
      const bool is_last = tap + 1 == std::ssize(taps_);
      Node part{is_last ? node.name : fmt::format("{}.{}", node.name, tap),
                ops::Convolution{.outputs = op.outputs, .kernel = 1, .relu = is_last && op.relu},
                {taps_[tap]}};
      if (tap > 0) part.inputs.push_back(static_cast<int>(nodes_.size()) - 1);
      for (Index output = 0; output < op.outputs; ++output)
        std::copy_n(&node.weights[output * channels + tap * width_], width_,
                    std::back_inserter(part.weights));
      part.biases = is_last ? node.biases : std::vector<float>(node.biases.size());
      append(std::move(part));
    }
  }

  const Json& json_;
  const SafetensorsReader& file_;
  int width_;
  float epsilon_;
  std::vector<Node> nodes_;
  std::vector<int> taps_;
};

}  // namespace

SharedGraph read_transformer(const Json& description, const SafetensorsReader& file) {
  std::vector<Node> nodes = TransformerReader(description, file).read(description.at("layers"));
  require(description.at("output") == Json{{"layer", nodes.back().name}, {"depth_to_space", false}},
          model_stage, "the output must be the last layer, at full size");
  auto graph = std::make_shared<const Graph>(std::move(nodes));
  require(!graph->is_local(), model_stage, "the output must depend on the tokens");
  return graph;
}

}  // namespace damascene::detail
