#include "networks_file.hpp"

#include "json_fields.hpp"

namespace damascene::detail {
namespace {

/// A layer has a checksum, because a file with a changed digit still parses.
int checksum_of(const QuantisedLayer& layer) {
  auto sum = static_cast<std::uint32_t>(layer.exponent);
  for (const int multiple : layer.multiples) sum = 31 * sum + static_cast<std::uint32_t>(multiple);
  return static_cast<int>(sum & INT32_MAX);
}

QuantisedLayer read_layer(const Json& json, const Node& layer, const std::string& name) {
  constexpr double largest_float16 = 65504;
  QuantisedLayer rounded;
  int checksum = 0;
  read_field(json, "exponent", rounded.exponent);
  read_field(json, "values", rounded.multiples);
  read_field(json, "checksum", checksum);
  const std::size_t size = layer.weights.size() + layer.biases.size();
  require(rounded.multiples.size() == size, model_stage,
          fmt::format("{} has {} values and needs {}", name, rounded.multiples.size(), size));
  require(checksum == checksum_of(rounded), model_stage,
          fmt::format("{} is damaged: its values do not give its checksum", name));
  const auto [lowest, highest] = std::ranges::minmax(rounded.multiples);
  for (const double multiple : {lowest, highest}) {
    require_range(model_stage, "a value of " + name, std::ldexp(multiple, rounded.exponent),
                  -largest_float16, largest_float16);
  }
  return rounded;
}

SharedGraph read_network(const Json& file, const char* name) {
  std::vector<int> widths;
  read_field(file.at(name), "widths", widths);
  UNet network(widths);
  const std::vector<Node*> layers = network.layers();
  const Json& list = file.at(name).at("layers");
  require(list.is_array() && list.size() == layers.size(), model_stage,
          fmt::format("the {} network needs a list of {} layers", name, layers.size()));
  for (std::size_t i = 0; i < layers.size(); ++i) {
    set_layer(*layers[i],
              read_layer(list[i], *layers[i], fmt::format("layer {} of the {} network", i, name)));
  }
  return network.graph();
}

nlohmann::ordered_json json_of(const SharedGraph& graph, const Calibration& calibration) {
  UNet network(graph->nodes());
  nlohmann::ordered_json json = calibration_json(calibration);
  json["widths"] = network.widths();
  for (const Node* layer : network.layers()) {
    const QuantisedLayer rounded = quantised_layer(*layer);
    json["layers"].push_back({{"exponent", rounded.exponent},
                              {"checksum", checksum_of(rounded)},
                              {"values", rounded.multiples}});
  }
  return json;
}

}  // namespace

CueNetworks read_networks(const Json& file, const GpbSettings& settings) {
  CueNetworks networks{.settings = settings,
                       .local = read_network(file, "local"),
                       .global = read_network(file, "global"),
                       .local_calibration = read_calibration(file.at("local")),
                       .global_calibration = read_calibration(file.at("global")),
                       .region_calibration = read_calibration(file.at("regions"))};
  read_field(file, "affinity_scale", networks.affinity_scale);
  require_range(model_stage, "affinity_scale", networks.affinity_scale, 0.01, 100);
  if (const auto record = file.find("training"); record != file.end() && record->is_object())
    networks.training_record = record->dump();
  return networks;
}

void write_networks(const CueNetworks& networks, nlohmann::ordered_json& file) {
  file["affinity_scale"] = networks.affinity_scale;
  file["regions"] = calibration_json(networks.region_calibration);
  file["local"] = json_of(networks.local, networks.local_calibration);
  file["global"] = json_of(networks.global, networks.global_calibration);
}

}  // namespace damascene::detail
