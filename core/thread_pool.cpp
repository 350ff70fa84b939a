// This thread pool replaces OpenMP, whose GNU runtime hangs in a forked child and hides its
// synchronisation from ThreadSanitizer.
#include "thread_pool.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

namespace damascene::detail {
namespace {

thread_local bool is_in_a_job = false;

class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() {
    is_dismissed_ = true;
    begin_round();
    for (std::thread& helper : helpers_) helper.join();
  }

  void run(int size, const std::function<void(int)>& job) {
    for (auto member = static_cast<int>(helpers_.size()) + 1; member < size; ++member)
      helpers_.emplace_back([this, member] { serve(member); });
    job_ = &job;
    active_workers_ += open;
    begin_round();
    is_in_a_job = true;
    job(0);
    is_in_a_job = false;
    active_workers_ -= open;
    for (long turn = 0; active_workers_ != 0; ++turn) spin_pause(turn);
  }

 private:
  static constexpr unsigned open = 1U << 31;

  void begin_round() {
    const std::lock_guard lock(mutex_);
    ++round_;
    round_began_.notify_all();
  }

  /// Spins before it sleeps, because loops follow each other closely and waking a thread takes
  /// longer than many of them.
  void await_round_after(unsigned seen) {
    const auto spin_deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
    for (long turn = 0; round_ == seen; ++turn) {
      spin_pause(turn);
      if (turn % 64 != 0 || std::chrono::steady_clock::now() < spin_deadline) continue;
      std::unique_lock lock(mutex_);
      round_began_.wait(lock, [&] { return round_ != seen; });
    }
  }

  void serve(int member) {
    is_in_a_job = true;
    for (unsigned seen = round_; !is_dismissed_; seen = round_) {
      if (++active_workers_ > open) (*job_)(member);
      --active_workers_;
      await_round_after(seen);
    }
  }

  std::vector<std::thread> helpers_;
  std::mutex mutex_;
  std::condition_variable round_began_;
  const std::function<void(int)>* job_ = nullptr;
  alignas(128) std::atomic<unsigned> round_ = 0;
  std::atomic<bool> is_dismissed_ = false;
  /// `active_workers_` counts the helpers at the job, plus `open` while a job is on offer.
  alignas(128) std::atomic<unsigned> active_workers_ = 0;
};

thread_local std::unique_ptr<ThreadPool> own_pool;

/// Leaks the pool in a forked child, which has none of its threads and so cannot use or join them.
void abandon_pool() {
  [[maybe_unused]] const ThreadPool* abandoned = own_pool.release();
}

}  // namespace

void run_on_thread_pool(int size, const std::function<void(int)>& job) {
  if (is_in_a_job) return job(0);
  if (!own_pool) {
    static std::once_flag once;
    std::call_once(once, pthread_atfork, nullptr, nullptr, abandon_pool);
    own_pool = std::make_unique<ThreadPool>();
  }
  own_pool->run(size, job);
}

}  // namespace damascene::detail
