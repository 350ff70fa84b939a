#include "interrupts.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <forward_list>
#include <initializer_list>
#include <mutex>

namespace damascene::cli {
namespace {

std::atomic<int> writers = 0;
std::atomic<int> pending_signal = 0;
/// Only writers add to this, so it stands still once an interrupt has found none.
auto& unfinished_files = *new std::forward_list<std::string>;

/// Ends the process by the signal itself, so that a shell sees an interrupt and stops its own loop.
void end_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void clean_up_and_end_by(int signal) {
  for (const std::string& path : unfinished_files) unlink(path.c_str());
  end_by(signal);
}

void on_signal(int signal) {
  if (pending_signal.exchange(signal) != 0) {
    end_by(signal);
  } else if (writers == 0) {
    clean_up_and_end_by(signal);
  }
}

void leave() {
  if (--writers == 0 && pending_signal != 0) clean_up_and_end_by(pending_signal);
}

}  // namespace

void finish_writes_on_interrupt() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that was ignored, as under nohup, stays ignored.
    if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A write past the file size limit then fails, as on a full disk.
}

void remove_on_interrupt(const std::string& path) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  unfinished_files.push_front(path);
}

bool is_interrupted() {
  return pending_signal != 0;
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
