// The program and the Python module accept and report the back ends by these names.
#pragma once
#include <array>
#include <string>

#include <damascene/context.hpp>

namespace damascene::detail {

inline const char* name_of(Backend backend) {
  return backend == Backend::automatic ? "auto" : backend == Backend::cuda ? "cuda" : "cpu";
}

/// @throws InvalidArgument if `name` is unknown. The message lists the valid names.
inline Backend backend_named(const std::string& name) {
  static constexpr std::array all{Backend::automatic, Backend::cuda, Backend::cpu};
  for (const Backend backend : all) {
    if (name == name_of(backend)) return backend;
  }
  throw InvalidArgument("backend must be 'auto', 'cuda' or 'cpu', but is '" + name + "'");
}

}  // namespace damascene::detail
