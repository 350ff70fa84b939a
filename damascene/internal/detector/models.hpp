// This header names the built-in models, and converts a model to and from JSON.
#pragma once
#include <iosfwd>
#include <string_view>
#include <vector>

#include <damascene/model.hpp>

namespace damascene::detail {

/// Returns the names of the built-in models.
std::vector<std::string> model_names();

/// Training starts from this model's cues, and its result is compared with this model.
inline constexpr const char* reference_model = "reference";
/// The 2009 command line uses this model.
inline constexpr const char* classic_model = "classic";

/// @throws InvalidArgument that names the field, if one is out of range.
void check_model(const Model& model);

/// @throws FileError that begins with `origin`, if the text is no valid model.
Model model_from_json(std::istream& json, const std::string& origin);
std::string model_to_json(const Model& model);

/// Returns the JSON object that says how a model with networks was trained.
const std::string& training_record(const Model& model);

}  // namespace damascene::detail
