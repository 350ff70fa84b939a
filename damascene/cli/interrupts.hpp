#pragma once

namespace damascene::cli {

/// Makes Ctrl-C, SIGTERM and SIGHUP end the process only once no `Writing` is left. A second signal
/// ends it at once.
void finish_writes_on_interrupt();

/// A `Writing` defers interrupts while a result's files are written. After an interrupt, its
/// constructor never returns.
class Writing {
 public:
  Writing();
  Writing(const Writing&) = delete;
  Writing& operator=(const Writing&) = delete;
  ~Writing();
};

}  // namespace damascene::cli
