// The built-in models are listed only here. A network among them may get better weights.
#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <damascene/error.hpp>

#include "detector/models.hpp"
#include "installed_model.hpp"

// Each of these defines a function that returns the bytes of a file in models/.
#include "objects_open_bytes.inc"
#include "objects_open_ranges_bytes.inc"
#include "reference_bytes.inc"
#if DAMASCENE_RESEARCH_MODELS
#include "details_bytes.inc"
#include "details_ranges_bytes.inc"
#include "learned_bytes.inc"
#include "objects_bytes.inc"
#include "objects_ranges_bytes.inc"
#endif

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

[[maybe_unused]] Model objects_large() {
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
  Model (*load)();  ///< It is null for a model that this build leaves out.
};

#if DAMASCENE_RESEARCH_MODELS
#define DAMASCENE_FROM_RESEARCH(...) __VA_ARGS__
#else
#define DAMASCENE_FROM_RESEARCH(...) nullptr
#endif

/// The first that the build has is the default.
constexpr NamedModel model_table[] = {
    {"objects", DAMASCENE_FROM_RESEARCH(embedded<objects_bytes, objects_ranges_bytes>)},
    {"objects-large", DAMASCENE_FROM_RESEARCH(objects_large)},
    {"objects-open", embedded<objects_open_bytes, objects_open_ranges_bytes>},
    {"details", DAMASCENE_FROM_RESEARCH(embedded<details_bytes, details_ranges_bytes>)},
    {"learned", DAMASCENE_FROM_RESEARCH(embedded<learned_bytes>)},
    {detail::reference_model, embedded<reference_bytes>},
    {detail::classic_model, classic}};

bool is_built(const NamedModel& model) {
  return model.load != nullptr;
}

}  // namespace

const char* detail::default_model() {
  return std::ranges::find_if(model_table, is_built)->name;
}

std::vector<std::string> detail::model_names() {
  std::vector<std::string> names;
  for (const NamedModel& model : model_table) {
    if (is_built(model)) names.emplace_back(model.name);
  }
  return names;
}

Model load_model(const std::string& name_or_path) {
  for (const NamedModel& model : model_table) {
    if (name_or_path != model.name) continue;
    if (is_built(model)) return model.load();
    throw FileError(fmt::format(
        "{}: this build leaves out the networks that learned from research-only data; it has {}",
        name_or_path, fmt::join(detail::model_names(), ", ")));
  }
  if (access(name_or_path.c_str(), R_OK) != 0) {
    throw FileError(fmt::format("{}: no model has this name ({} do), and it is no readable file",
                                name_or_path, fmt::join(detail::model_names(), ", ")));
  }
  return detail::parse_model(detail::read_model_file(name_or_path), name_or_path);
}

}  // namespace damascene
