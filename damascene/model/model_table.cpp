// The built-in models are listed only here. A named model's results never change.
#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <damascene/error.hpp>

#include "detector/models.hpp"
#include "installed_model.hpp"

// Each of these defines a function that returns the bytes of a file in models/.
#include "details_bytes.inc"
#include "details_ranges_bytes.inc"
#include "learned_bytes.inc"
#include "objects_bytes.inc"
#include "objects_ranges_bytes.inc"
#include "reference_bytes.inc"

namespace damascene {
namespace {

std::string_view no_ranges() {
  return {};
}

/// A model takes milliseconds to parse, so that is done once, and its copies share the networks.
template <std::string_view (*File)(), std::string_view (*Ranges)() = no_ranges>
Model embedded() {
  static const Model model =
      detail::parse_model(File(), "a built-in model", detail::Checksum::trust, Ranges());
  return model;
}

Model objects_large() {
  static const Model model = load_model(detail::installed_model("objects-large.safetensors"));
  return model;
}

Model classic() {
  Model model = embedded<reference_bytes>();
  GpbSettings& settings = std::get<GpbWeights>(model.method).settings;
  settings.textons = 32;
  settings.eigenvectors = 9;
  return model;
}

struct NamedModel {
  const char* name;
  Model (*load)();
};

constexpr NamedModel model_table[] = {{"objects", embedded<objects_bytes, objects_ranges_bytes>},
                                      {"objects-large", objects_large},
                                      {"details", embedded<details_bytes, details_ranges_bytes>},
                                      {"learned", embedded<learned_bytes>},
                                      {detail::reference_model, embedded<reference_bytes>},
                                      {detail::classic_model, classic}};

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
  if (access(name_or_path.c_str(), R_OK) != 0) {
    throw FileError(fmt::format("{}: no model has this name ({} do), and it is no readable file",
                                name_or_path, fmt::join(detail::model_names(), ", ")));
  }
  return detail::parse_model(detail::read_model_file(name_or_path), name_or_path);
}

}  // namespace damascene
