// The back ends' names, as the program and Python take and report them.
#pragma once
#include <string>

#include <damascene/context.hpp>

namespace damascene::detail {

inline const char* name_of(Backend backend) {
  return backend == Backend::automatic ? "auto" : backend == Backend::cuda ? "cuda" : "cpu";
}

/// @throws InvalidArgument that lists the names.
inline Backend backend_named(const std::string& name) {
  for (const Backend backend : {Backend::automatic, Backend::cuda, Backend::cpu}) {
    if (name == name_of(backend)) return backend;
  }
  throw InvalidArgument("backend must be 'auto', 'cuda' or 'cpu', but is '" + name + "'");
}

}  // namespace damascene::detail
