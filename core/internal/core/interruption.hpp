// A caller such as Python may stop long work on its own thread, at the places that poll for it.
#pragma once
#include <chrono>
#include <exception>
#include <functional>

#include <damascene/view.hpp>

namespace damascene::detail {

/// While an `Interruptible` lives, its thread calls `check` about ten times a second. What that
/// throws ends the work. A null `check` is never called.
class Interruptible {
 public:
  explicit Interruptible(std::function<void()> check);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  /// Runs this thread's check if it is due. Once that has thrown, every poll throws the same.
  static void poll();

 private:
  std::function<void()> check_;
  Interruptible* outer_;
  std::chrono::steady_clock::time_point last_check_ = std::chrono::steady_clock::now();
  std::exception_ptr thrown_;
};

/// Works like `parallel_for`, but an interruption of the caller also ends the tasks that other
/// threads have begun, at their next poll.
void parallel_long_tasks(int threads, Index count, const std::function<void(Index)>& body);

}  // namespace damascene::detail
