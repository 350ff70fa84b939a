// The program and the Python module accept and report the precisions by these names.
#pragma once
#include <damascene/detector.hpp>

namespace damascene::detail {

inline const char* name_of(Precision precision) {
  if (precision == Precision::automatic) return "auto";
  return precision == Precision::float32 ? "float" : "int16";
}

/// @throws InvalidArgument if `name` is unknown. The message lists the valid names.
inline Precision precision_named(const std::string& name) {
  for (const Precision precision : {Precision::automatic, Precision::float32, Precision::int16}) {
    if (name == name_of(precision)) return precision;
  }
  throw InvalidArgument("precision must be 'auto', 'float' or 'int16', but is '" + name + "'");
}

}  // namespace damascene::detail
