// The words for the kinds of ground truth, as the program, Python and a model's file have them.
#pragma once
#include <damascene/training.hpp>

namespace damascene::detail {

inline const char* name_of(TruthKind kind) {
  return kind == TruthKind::labels ? "labels" : "boundaries";
}

/// An empty name leaves the kind open. @throws InvalidArgument that lists the names.
inline std::optional<TruthKind> truth_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  for (const TruthKind kind : {TruthKind::boundaries, TruthKind::labels}) {
    if (name == name_of(kind)) return kind;
  }
  throw InvalidArgument("truth must be 'boundaries' or 'labels', but is '" + name + "'");
}

}  // namespace damascene::detail
