#include "core/interruption.hpp"

#include <atomic>
#include <future>
#include <utility>

#include "core/parallel.hpp"

namespace damascene::detail {
namespace {

thread_local Interruptible* innermost = nullptr;

}  // namespace

Interruptible::Interruptible(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost, this)) {}

Interruptible::~Interruptible() {
  innermost = outer_;
}

void Interruptible::poll() {
  Interruptible* self = innermost;
  if (self == nullptr || self->check_ == nullptr) return;
  if (self->thrown_) std::rethrow_exception(self->thrown_);
  const auto now = std::chrono::steady_clock::now();
  if (now - self->last_check_ < std::chrono::milliseconds(100)) return;
  self->last_check_ = now;
  try {
    self->check_();
  } catch (...) {
    self->thrown_ = std::current_exception();
    throw;
  }
}

void parallel_long_tasks(int threads, Index count, const std::function<void(Index)>& body) {
  if (innermost == nullptr || threads <= 1 || count <= 1) return parallel_for(threads, count, body);
  struct Stopped : std::exception {};
  std::atomic<bool> must_stop = false;
  const auto check = [&] {
    if (must_stop) throw Stopped();
  };
  // The caller takes no task, so that it polls until the last one ends.
  std::future<void> work = std::async(std::launch::async, [&] {
    parallel_for(threads, count, [&](Index index) {
      check();
      const Interruptible interruptible(check);
      body(index);
    });
  });
  try {
    while (work.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
      Interruptible::poll();
  } catch (...) {
    must_stop = true;
    throw;  // The future waits for its thread.
  }
  work.get();
}

}  // namespace damascene::detail
