#include "interrupts.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace damascene::cli {
namespace {

std::atomic<int> writers = 0;
std::atomic<int> pending_signal = 0;

/// Ends the process by the signal itself, so that a shell sees an interrupt and stops its own loop.
void end_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_signal(int signal) {
  if (pending_signal.exchange(signal) != 0 || writers == 0) end_by(signal);
}

void leave() {
  if (--writers == 0 && pending_signal != 0) end_by(pending_signal);
}

}  // namespace

void finish_writes_on_interrupt() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that was ignored, as under nohup, stays ignored.
    if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A write past the file size limit then fails, as on a full disk.
}

InterruptGuard::InterruptGuard() {
  ++writers;
  if (pending_signal == 0) return;
  leave();
  while (true) pause();
}

InterruptGuard::~InterruptGuard() {
  leave();
}

}  // namespace damascene::cli
