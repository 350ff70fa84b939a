#pragma once

namespace damascene::cli {

/// From then on, Ctrl-C, SIGTERM and SIGHUP end the process only once no `Writing` is left. A
/// second signal ends it at once.
void finish_writes_on_interrupt();

/// While one lives, a result's files are being written. None begins after an interrupt.
class Writing {
 public:
  Writing();
  Writing(const Writing&) = delete;
  Writing& operator=(const Writing&) = delete;
  ~Writing();
};

}  // namespace damascene::cli
