// The program, Python and a model's file share these names for the kinds of ground truth.
#pragma once
#include <damascene/training.hpp>

namespace damascene::detail {

inline const char* name_of(TruthKind kind) {
  return kind == TruthKind::labels ? "labels" : "boundaries";
}

/// Returns the kind with this name, or none for an empty name.
/// @throws InvalidArgument that lists the names, if the name is unknown.
inline std::optional<TruthKind> truth_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  for (const TruthKind kind : {TruthKind::boundaries, TruthKind::labels}) {
    if (name == name_of(kind)) return kind;
  }
  throw InvalidArgument("truth must be 'boundaries' or 'labels', but is '" + name + "'");
}

}  // namespace damascene::detail
