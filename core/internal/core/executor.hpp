#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <damascene/context.hpp>

namespace damascene::detail {

/// Points in time along an executor's queue of work.
class Timeline {
 public:
  virtual ~Timeline() = default;
  virtual void mark(std::size_t index) = 0;
  /// Both marks must have been reached.
  virtual double milliseconds_between(std::size_t first, std::size_t last) = 0;
};

/// A back end's memory and queue. Arrays share its ownership, so they may outlive the context.
class Executor {
 public:
  /// A budget of 0 is none.
  explicit Executor(std::size_t budget) : budget_(budget > 0 ? budget : SIZE_MAX) {}
  virtual ~Executor() = default;

  virtual std::string name() const = 0;
  virtual std::optional<int> card() const { return {}; }
  /// Aligned to 64 bytes or more.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory, std::size_t bytes) noexcept = 0;
  /// What is in use, and what the pool keeps for later.
  virtual std::size_t held_bytes() const = 0;
  /// The most that could be held, whatever the budget.
  virtual std::size_t capacity() const = 0;
  /// Returns what work needs beyond its stages' statements: their flags and counters, and any gaps
  /// that the pool leaves between blocks.
  virtual std::size_t overhead_bytes() const = 0;
  /// Waits when the destination is host memory.
  virtual void copy(const void* source, void* destination, std::size_t bytes,
                    Memory destination_memory) = 0;
  virtual void fill(void* destination, unsigned char byte, std::size_t bytes) = 0;
  virtual void synchronize() = 0;
  virtual std::unique_ptr<Timeline> make_timeline() = 0;

  /// Has `work` queue on a second stream, behind all work so far, where the back end has one.
  /// Nothing that it uses may be touched or released until `wait_for_side_stream`.
  virtual void run_on_side_stream(const std::function<void()>& work) { work(); }
  virtual void wait_for_side_stream() noexcept {}

  /// Later work waits for what another `cudaStream_t` holds now.
  virtual void wait_for_stream(void* /*stream*/) {}
  /// That stream's later work waits for all work so far.
  virtual void signal_stream(void* /*stream*/) {}

  /// Plans launches as for a card with less shared memory, so that tests can run such plans.
  virtual void limit_shared_memory(std::size_t /*bytes*/) {}

  /// Has `admit` refuse once, after that many calls, so that tests can fail each allocation in
  /// turn.
  void fail_allocation_after(std::int64_t calls) { calls_until_failure_ = calls; }

  /// Comes before each allocation. @throws OutOfMemory if it would break the budget.
  void admit(std::size_t bytes);
  std::size_t budget() const { return budget_; }
  void count_allocation(std::size_t bytes) {
    used_bytes_ += bytes;
    if (used_bytes_ > peak_bytes_) peak_bytes_ = used_bytes_;
  }
  void count_release(std::size_t bytes) { used_bytes_ -= bytes; }
  std::size_t used_bytes() const { return used_bytes_; }
  std::size_t peak_bytes() const { return peak_bytes_; }
  void reset_peak() { peak_bytes_ = used_bytes_; }

 private:
  std::size_t budget_;
  std::int64_t calls_until_failure_ = -1;
  std::size_t used_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

/// Gives a size in whole megabytes, rounded up, so that it is enough as a budget.
std::string megabytes_text(std::size_t bytes);

std::shared_ptr<Executor> make_cpu_executor(int threads, std::size_t budget);
/// @throws DeviceError that says why the card cannot be used.
std::shared_ptr<Executor> make_cuda_executor(const ContextOptions& options);

}  // namespace damascene::detail
