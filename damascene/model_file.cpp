#include <damascene/model.hpp>

#include "core/file_bytes.hpp"
#include "detector/models.hpp"
#include "learned/json_fields.hpp"
#include "learned/networks_file.hpp"
#include "localcues/limits.hpp"

namespace damascene {
namespace detail {
namespace {

constexpr const char* stage = "model";
constexpr int weights_version = 1;
constexpr int networks_version = 2;

CueWeights read_weights(const Json& json) {
  CueWeights weights;
  read_field(json, "mpb", weights.mpb);
  read_field(json, "gpb", weights.gpb);
  read_field(json, "spb", weights.spb);
  return weights;
}

nlohmann::ordered_json json_of(const CueWeights& weights) {
  return {{"mpb", weights.mpb}, {"gpb", weights.gpb}, {"spb", weights.spb}};
}

Model parse_model(const Json& json) {
  int version = 0;
  read_field(json, "version", version);
  require(version == weights_version || version == networks_version, stage,
          fmt::format("the file has format version {}, and this release reads versions {} and {}",
                      version, weights_version, networks_version));
  Model model;
  read_field(json, "textons", model.textons);
  read_field(json, "eigenvectors", model.eigenvectors);
  read_field(json, "radii", model.radii);
  if (version == networks_version) {
    model.networks = std::make_shared<Networks>(read_networks(json));
  } else {
    model.colour = read_weights(json.at("colour"));
    model.gray = read_weights(json.at("gray"));
  }
  check_model(model);
  return model;
}

}  // namespace

void check_model(const Model& model) {
  require_range(stage, "textons", model.textons, 1, 256);
  require_range(stage, "eigenvectors", model.eigenvectors, 2, 256);
  for (const auto& radii : model.radii) {
    for (const int radius : radii) require_range(stage, "a radius", radius, 1, max_radius);
    require(radii[0] < radii[1] && radii[1] < radii[2], stage, "each channel's radii must ascend");
  }
  constexpr double largest_weight = 1e6;
  for (const CueWeights& weights : {model.colour, model.gray}) {
    require_range(stage, "spb", weights.spb, -largest_weight, largest_weight);
    for (const float weight : weights.gpb)
      require_range(stage, "a gpb weight", weight, -largest_weight, largest_weight);
    for (const float weight : weights.mpb)
      require_range(stage, "an mpb weight", weight, -largest_weight, largest_weight);
  }
}

Model model_from_json(std::istream& json, const std::string& origin) {
  try {
    return parse_model(Json::parse(json));
  } catch (const std::exception& error) {
    throw FileError(fmt::format("{}: {}", origin, error.what()));
  }
}

std::string model_to_json(const Model& model) {
  using OrderedJson = nlohmann::ordered_json;
  check_model(model);
  OrderedJson json{{"version", model.networks ? networks_version : weights_version}};
  if (model.networks) json["training"] = OrderedJson::parse(model.networks->training_record);
  json["textons"] = model.textons;
  json["eigenvectors"] = model.eigenvectors;
  json["radii"] = model.radii;
  if (model.networks) {
    write_networks(*model.networks, json);
  } else {
    json["colour"] = json_of(model.colour);
    json["gray"] = json_of(model.gray);
  }
  return json.dump() + '\n';
}

const std::string& training_record(const Model& model) {
  return model.networks->training_record;
}

}  // namespace detail

void save_model(const std::filesystem::path& path, const Model& model) {
  detail::write_file(path, detail::model_to_json(model));
}

}  // namespace damascene
