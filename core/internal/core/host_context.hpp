// These helpers serve stages that do part of their work on the host, whatever the back end.
#pragma once
#include "core/context_state.hpp"

namespace damascene::detail {

/// Returns a context that pools host memory: `context` itself, or a CPU context that it keeps.
inline Context& host_context(Context& context) {
  struct Companion {
    explicit Companion(Context& /*owner*/) {}
    Context host{ContextOptions{.backend = Backend::cpu, .threads = 1}};
  };
  return context.backend() == Backend::cpu ? context : resource<Companion>(context).host;
}

}  // namespace damascene::detail
