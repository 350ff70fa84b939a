#include <damascene/model.hpp>

#include <fstream>

#include "damascene/json_fields.hpp"
#include "damascene/model_checks.hpp"
#include "damascene/networks_file.hpp"
#include "localcues/disc.hpp"

namespace damascene {
namespace detail {
namespace {

constexpr const char* stage = "model";
constexpr int weights_version = 1;
constexpr int networks_version = 2;
constexpr const char* reference_json =
#include "reference_model.inc"
    ;
constexpr const char* learned_json =
#include "learned_model.inc"
    ;

CueWeights read_weights(const Json& json) {
  CueWeights weights;
  read_field(json, "mpb", weights.mpb);
  read_field(json, "gpb", weights.gpb);
  read_field(json, "spb", weights.spb);
  return weights;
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

nlohmann::ordered_json learned_model_json(const Model& model,
                                          const nlohmann::ordered_json& training) {
  nlohmann::ordered_json json{{"version", networks_version},
                              {"training", training},
                              {"textons", model.textons},
                              {"eigenvectors", model.eigenvectors},
                              {"radii", model.radii}};
  write_networks(*model.networks, json);
  return json;
}

}  // namespace detail

Model load_model(const std::string& name_or_path) {
  using namespace detail;
  if (name_or_path == "learned") {
    // Every DetectorOptions starts with it, and it takes milliseconds to parse.
    static const Model learned = parse_model(Json::parse(learned_json));
    return learned;
  }
  if (name_or_path == "reference") return parse_model(Json::parse(reference_json));
  if (name_or_path == "classic") {
    Model model = parse_model(Json::parse(reference_json));
    model.textons = 32;
    model.eigenvectors = 9;
    return model;
  }
  std::ifstream file(name_or_path);
  if (!file) {
    throw FileError(
        fmt::format("{}: no model has this name (learned, reference and classic do), and it is no "
                    "readable file",
                    name_or_path));
  }
  return model_from_json(file, name_or_path);
}

}  // namespace damascene
