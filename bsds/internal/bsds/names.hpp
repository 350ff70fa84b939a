// The program, Python and stored files share these names. Each `..._named` throws an
// `InvalidArgument` that lists the valid ones.
#pragma once
#include <damascene/results.hpp>

#include "core/checks.hpp"

namespace damascene::detail {

// The names are in the order of their enumerations.
inline const std::vector<std::string> truth_names{"boundaries", "labels", "objects", "stored"};
inline const std::vector<std::string> protocol_names{"bsds", "nyud"};
inline const std::vector<std::string> table_format_names{"markdown", "latex", "csv"};

inline const char* name_of(TruthKind kind) {
  return truth_names[static_cast<int>(kind)].c_str();
}

inline bool has_labels(std::optional<TruthKind> kind) {
  return kind == TruthKind::labels || kind == TruthKind::objects;
}

/// Returns no kind for an empty name.
inline std::optional<TruthKind> truth_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  return static_cast<TruthKind>(require_choice("truth", name, truth_names));
}

inline bsds::Protocol protocol_named(const std::string& name) {
  return static_cast<bsds::Protocol>(require_choice("the protocol", name, protocol_names));
}

inline bsds::TableFormat table_format_named(const std::string& name) {
  return static_cast<bsds::TableFormat>(require_choice("the format", name, table_format_names));
}

}  // namespace damascene::detail
