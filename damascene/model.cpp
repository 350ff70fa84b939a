#include <damascene/model.hpp>

#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/checks.hpp"
#include "damascene/model_checks.hpp"
#include "localcues/disc.hpp"

namespace damascene {
namespace detail {
namespace {

using Json = nlohmann::json;

constexpr const char* stage = "model";
constexpr int format_version = 1;
constexpr const char* reference_json =
#include "reference_model.inc"
    ;

/// Printing a list could recurse as deeply as the file nests.
std::string describe(const Json& json) {
  return json.is_structured() ? fmt::format("an {}", json.type_name()) : json.dump();
}

void read(const Json& json, const char* name, float& number) {
  require(json.is_number(), stage,
          fmt::format("{} needs a number where it has {}", name, describe(json)));
  number = json.get<float>();
}

void read(const Json& json, const char* name, int& number) {
  require(json.is_number_integer() && json == json.get<int>(), stage,
          fmt::format("{} needs a whole number where it has {}", name, describe(json)));
  number = json.get<int>();
}

template <class T, std::size_t Size>
void read(const Json& json, const char* name, std::array<T, Size>& list) {
  require(json.is_array() && json.size() == Size, stage,
          fmt::format("{} needs a list of {} entries", name, Size));
  for (std::size_t i = 0; i < Size; ++i) read(json[i], name, list[i]);
}

void read(const Json& json, const char* /*name*/, CueWeights& weights) {
  read(json.at("mpb"), "mpb", weights.mpb);
  read(json.at("gpb"), "gpb", weights.gpb);
  read(json.at("spb"), "spb", weights.spb);
}

Model parse_model(const Json& json) {
  const auto field = [&](const char* name, auto& value) { read(json.at(name), name, value); };
  int version = 0;
  field("version", version);
  require(version == format_version, stage,
          fmt::format("the file has format version {}, and this release reads version {}", version,
                      format_version));
  Model model;
  field("textons", model.textons);
  field("eigenvectors", model.eigenvectors);
  field("radii", model.radii);
  field("colour", model.colour);
  field("gray", model.gray);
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

}  // namespace detail

Model load_model(const std::string& name_or_path) {
  using namespace detail;
  if (name_or_path == "reference") return parse_model(Json::parse(reference_json));
  if (name_or_path == "classic") {
    Model model = parse_model(Json::parse(reference_json));
    model.textons = 32;
    model.eigenvectors = 9;
    return model;
  }
  std::ifstream file(name_or_path);
  if (!file) {
    throw FileError(fmt::format(
        "{}: no model has this name (reference and classic do), and it is no readable file",
        name_or_path));
  }
  return model_from_json(file, name_or_path);
}

}  // namespace damascene
