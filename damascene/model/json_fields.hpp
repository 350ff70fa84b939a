// These functions read a model file's values, and name any that has the wrong type.
#pragma once
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <damascene/error.hpp>

#include "contours/calibration.hpp"
#include "core/checks.hpp"

namespace damascene::detail {

inline constexpr const char* model_stage = "model";

using Json = nlohmann::json;

[[noreturn]] inline void throw_wrong_type(const Json& json, const char* name, const char* wanted) {
  // A list may have millions of entries.
  throw InvalidArgument(
      fmt::format("model: {} needs {} where it has {}", name, wanted,
                  json.is_structured() ? fmt::format("an {}", json.type_name()) : json.dump()));
}

template <std::floating_point Number>
void read_value(const Json& json, const char* name, Number& number) {
  if (!json.is_number()) throw_wrong_type(json, name, "a number");
  number = json.get<Number>();
}

inline void read_value(const Json& json, const char* name, bool& flag) {
  if (!json.is_boolean()) throw_wrong_type(json, name, "true or false");
  flag = json.get<bool>();
}

inline void read_value(const Json& json, const char* name, int& number) {
  if (!json.is_number_integer() || json != json.get<int>())
    throw_wrong_type(json, name, "a whole number");
  number = json.get<int>();
}

template <class T, std::size_t Size>
void read_value(const Json& json, const char* name, std::array<T, Size>& list) {
  require(json.is_array() && json.size() == Size, "model",
          fmt::format("{} needs a list of {} entries", name, Size));
  for (std::size_t i = 0; i < Size; ++i) read_value(json[i], name, list[i]);
}

template <class T>
void read_value(const Json& json, const char* name, std::vector<T>& list) {
  if (!json.is_array()) throw_wrong_type(json, name, "a list");
  list.resize(json.size());
  for (std::size_t i = 0; i < list.size(); ++i) read_value(json[i], name, list[i]);
}

template <class T>
void read_field(const Json& object, const char* name, T& value) {
  read_value(object.at(name), name, value);
}

inline Calibration read_calibration(const Json& owner) {
  Calibration calibration;
  read_field(owner, "slope", calibration.slope);
  read_field(owner, "offset", calibration.offset);
  require_range("model", "slope", calibration.slope, 0.2, 5);
  require_range("model", "offset", calibration.offset, -20, 20);
  return calibration;
}

inline nlohmann::ordered_json calibration_json(const Calibration& calibration) {
  return {{"slope", calibration.slope}, {"offset", calibration.offset}};
}

/// Returns nothing if the object lacks the field.
inline std::optional<float> read_threshold(const Json& object, const char* name) {
  if (!object.contains(name)) return {};
  float threshold = 0;
  read_field(object, name, threshold);
  require_range("model", "a threshold", threshold, 0, 1);
  return threshold;
}

}  // namespace damascene::detail
