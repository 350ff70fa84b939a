#pragma once
#include <string>

namespace damascene::cli {

/// Makes Ctrl-C, SIGTERM and SIGHUP end the process only once no `InterruptGuard` is left. A second
/// signal ends it at once.
void finish_writes_on_interrupt();

/// Has an interrupt remove a hidden file that outlives its `InterruptGuard`, as a stack's do. The
/// caller must hold a guard.
void remove_on_interrupt(const std::string& path);

/// Says whether an interrupt is waiting for the guards to end.
bool is_interrupted();

/// An `InterruptGuard` defers interrupts while a result's files are written. After an interrupt,
/// its constructor never returns.
class InterruptGuard {
 public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();
};

}  // namespace damascene::cli
