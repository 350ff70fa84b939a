#pragma once
#include <functional>
#include <thread>

namespace damascene::detail {

/// Runs `job(0)` here, and offers `job(1)` to `job(size - 1)` to the calling thread's helpers. A
/// late helper may miss its turn or take it twice, so `job(0)` must be able to do all the work.
/// `job` must not throw. A nested call runs only `job(0)`.
void run_on_thread_pool(int size, const std::function<void(int member)>& job);

/// Pauses for one turn of a spin loop. A long wait means that the awaited thread has no core, so
/// this thread then yields its own.
inline void spin_pause(long turn) {
  constexpr long max_spins = 1000;
  if (turn >= max_spins) return std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace damascene::detail
