#include "core/interruption.hpp"

#include <utility>

namespace damascene::detail {
namespace {

thread_local Interruptible* innermost = nullptr;

}  // namespace

Interruptible::Interruptible(void (*check)())
    : check_(check), outer_(std::exchange(innermost, this)) {}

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

}  // namespace damascene::detail
