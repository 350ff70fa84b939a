// The built-in models are listed only here. A named model's results never change.
#include <algorithm>
#include <fstream>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <damascene/error.hpp>

#include "detector/models.hpp"

namespace damascene {
namespace {

constexpr const char* reference_json =
#include "reference_model.inc"
    ;
constexpr const char* learned_json =
#include "learned_model.inc"
    ;

Model parse(const char* json) {
  std::istringstream text(json);
  return detail::model_from_json(text, "a built-in model");
}

Model learned() {
  // The JSON takes milliseconds to parse, so it is parsed once and copies share the networks.
  static const Model model = parse(learned_json);
  return model;
}

Model reference() {
  return parse(reference_json);
}

Model classic() {
  Model model = reference();
  model.textons = 32;
  model.eigenvectors = 9;
  return model;
}

struct NamedModel {
  const char* name;
  Model (*load)();
};

constexpr NamedModel model_table[] = {
    {"learned", learned}, {detail::reference_model, reference}, {detail::classic_model, classic}};

}  // namespace

std::vector<std::string> detail::model_names() {
  std::vector<std::string> names;
  for (const NamedModel& model : model_table) names.emplace_back(model.name);
  return names;
}

Model load_model(const std::string& name_or_path) {
  for (const NamedModel& model : model_table) {
    if (name_or_path == model.name) return model.load();
  }
  std::ifstream file(name_or_path);
  if (!file) {
    throw FileError(fmt::format("{}: no model has this name ({} do), and it is no readable file",
                                name_or_path, fmt::join(detail::model_names(), ", ")));
  }
  return detail::model_from_json(file, name_or_path);
}

}  // namespace damascene
