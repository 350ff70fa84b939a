// The built-in models and the text of a model's file.
#pragma once
#include <iosfwd>
#include <string_view>
#include <vector>

#include <damascene/model.hpp>

namespace damascene::detail {

/// Returns the names of the built-in models.
std::vector<std::string> model_names();

/// This is the model whose cues training starts from, and that it is compared with.
inline constexpr const char* reference_model = "reference";
/// This is the model of the 2009 command line.
inline constexpr const char* classic_model = "classic";

/// @throws InvalidArgument that names the field.
void check_model(const Model& model);

/// @throws FileError that begins with `origin`.
Model model_from_json(std::istream& json, const std::string& origin);
std::string model_to_json(const Model& model);

/// Returns the JSON object that says how a model with networks was trained.
const std::string& training_record(const Model& model);

}  // namespace damascene::detail
