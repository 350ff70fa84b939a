#include "core/parallel.hpp"

#include <atomic>
#include <exception>
#include <mutex>
#include <vector>

#include <sched.h>

#include "core/context_state.hpp"
#include "core/interruption.hpp"
#include "core/machine_limits.hpp"
#include "thread_pool.hpp"

namespace damascene::detail {
namespace {

/// Data two cache lines apart avoids false sharing, even on processors that fetch lines in pairs.
constexpr std::size_t sharing_distance = 128;

/// A `WorkRange` is one thread's range of a loop, from which any thread may steal.
struct alignas(sharing_distance) WorkRange {
  Index first = 0;
  Index length = 0;
  /// `taken` counts over all steps, so it needs no reset between them.
  std::atomic<Index> taken = 0;

  /// Claims and returns the next index, or -1 if the step has none left.
  Index take(int step) {
    Index seen = taken.load(std::memory_order_relaxed);
    while (seen < (step + 1) * length) {
      if (taken.compare_exchange_weak(seen, seen + 1, std::memory_order_relaxed))
        return first + seen - step * length;
    }
    return -1;
  }
};

/// Runs `body(step, index, thread)`, where `thread` is below both `threads` and `count`.
template <class Body>
void run_work_stealing(int threads, int steps, Index count, const Body& body) {
  if (threads <= 1 || count <= 1) {
    for (int step = 0; step < steps; ++step) {
      for (Index index = 0; index < count; ++index) {
        Interruptible::poll();
        body(step, index, 0);
      }
    }
    return;
  }
  const auto workers = static_cast<int>(min(count, threads));
  std::vector<WorkRange> stretches(workers);
  for (int worker = 0; worker < workers; ++worker) {
    stretches[worker].first = worker * count / workers;
    stretches[worker].length = (worker + 1) * count / workers - stretches[worker].first;
  }
  alignas(sharing_distance) std::atomic<Index> finished = 0;
  std::exception_ptr failure;
  std::once_flag first_failure;
  std::atomic<bool> has_failed = false;
  const auto work_through = [&](WorkRange& stretch, int step, int thread) {
    Index done = 0;
    for (Index index = stretch.take(step); index >= 0; index = stretch.take(step), ++done) {
      try {
        if (has_failed.load(std::memory_order_relaxed)) continue;
        if (thread == 0) Interruptible::poll();
        body(step, index, thread);
      } catch (...) {
        has_failed = true;
        std::call_once(first_failure, [&] { failure = std::current_exception(); });
      }
    }
    return done;
  };
  run_on_thread_pool(workers, [&](int thread) {
    for (int step = 0; step < steps && thread < workers; ++step) {
      for (long turn = 0; finished.load(std::memory_order_acquire) < step * count; ++turn)
        spin_pause(turn);
      Index done = 0;
      for (int other = 0; other < workers; ++other)
        done += work_through(stretches[(thread + other) % workers], step, thread);
      if (done > 0 && step + 1 < steps) finished.fetch_add(done, std::memory_order_release);
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

int available_cores() {
  cpu_set_t allowed;
  // The call fails if the machine has more cores than a `cpu_set_t` holds.
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  static const std::optional<int> quota = cores_of_control_groups();
  return min(cores, quota.value_or(cores));
}

int threads_or_cores(int threads) {
  return threads > 0 ? threads : available_cores();
}

void parallel_for(int threads, Index count, const std::function<void(Index)>& body) {
  run_work_stealing(threads, 1, count,
                    [&](int /*step*/, Index index, int /*thread*/) { body(index); });
}

void parallel_for(Context& context, Index count, const std::function<void(Index)>& body) {
  parallel_for(context.state().threads, count, body);
}

void parallel_with_scratch(Context& context, Index count, std::size_t bytes,
                           const std::function<void(Index, void*)>& body) {
  const int threads = context.state().threads;
  const auto pitch = static_cast<Index>(round_up(bytes, sharing_distance));
  const Array<std::byte, 2> scratch(context, {min(count, threads), pitch});
  run_work_stealing(threads, 1, count, [&](int /*step*/, Index index, int thread) {
    body(index, scratch.data() + thread * pitch);
  });
}

Index scratch_bytes(const Context& context, Index count, std::size_t bytes) {
  return min(count, context.state().threads) *
         static_cast<Index>(round_up(bytes, sharing_distance));
}

void parallel_pieces(Context& context, Index count, Index piece,
                     const std::function<void(Index, Index)>& body) {
  parallel_steps(context, 1, count, piece,
                 [&](int /*step*/, Index first, Index end) { body(first, end); });
}

void parallel_steps(Context& context, int steps, Index count, Index piece,
                    const std::function<void(int, Index, Index)>& body) {
  run_work_stealing(context.state().threads, steps, divide_up(count, piece),
                    [&](int step, Index index, int /*thread*/) {
                      body(step, index * piece, min((index + 1) * piece, count));
                    });
}

}  // namespace damascene::detail
