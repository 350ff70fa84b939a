#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <damascene/context.hpp>

namespace damascene::detail {

struct DeviceLimits;

inline constexpr const char* needs_the_host =
    "it needs the host. Make the same call once before the capture, keep all arrays on the GPU, "
    "and state the size and the range if the pixels would choose them";

/// A `Timeline` marks points in time along an executor's queue of work.
class Timeline {
 public:
  virtual ~Timeline() = default;
  virtual void mark(std::size_t index) = 0;
  /// Waits until the queue has reached a mark, but not for the work behind it.
  virtual void wait_for(std::size_t /*index*/) {}
  /// Returns the time between two marks, both of which the queue must have reached.
  virtual double milliseconds_between(std::size_t first, std::size_t last) = 0;
};

/// An `Executor` owns a back end's memory and work queue. Arrays share ownership of it, so they may
/// outlive the context.
class Executor {
 public:
  /// `budget` is in bytes, and 0 means no limit.
  explicit Executor(std::size_t budget) : budget_(budget > 0 ? budget : SIZE_MAX) {}
  virtual ~Executor() = default;

  virtual std::string name() const = 0;
  virtual std::optional<int> gpu() const { return {}; }
  virtual const DeviceLimits* gpu_limits() const { return nullptr; }
  /// Returns memory that is aligned to 64 bytes or more.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory, std::size_t bytes) noexcept = 0;
  /// Returns the bytes in use plus those that the pool keeps for reuse.
  virtual std::size_t held_bytes() const = 0;
  /// Lets a pool of host memory drop spare blocks, so that this much beside it fits in the budget.
  virtual void leave_room_for(std::size_t /*bytes*/) {}
  /// Returns the most bytes that could be held, whatever the budget.
  virtual std::size_t capacity() const = 0;
  /// Returns the bytes that the stages' workspace estimates omit: flags, counters, and any gaps
  /// that the pool leaves between blocks.
  virtual std::size_t overhead_bytes() const = 0;
  /// Copies `bytes` bytes, and waits for the device if the destination is in host memory.
  virtual void copy(const void* source, void* destination, std::size_t bytes,
                    Memory destination_memory) = 0;
  struct Transfer {
    const void* source;
    void* destination;
    std::size_t bytes;
  };
  /// Copies several blocks to the host, and waits for the device only once if they are small. It
  /// calls `meanwhile`, if there is one, and then need not wait for what that has queued.
  virtual void fetch(std::span<const Transfer> transfers, const std::function<void()>& meanwhile);
  virtual void fill(void* destination, unsigned char byte, std::size_t bytes) = 0;
  virtual void synchronize() = 0;
  virtual std::unique_ptr<Timeline> make_timeline() = 0;

  /// Lets a second stream, if the back end has one, start behind all work so far.
  virtual void fork_side_stream() {}
  /// Queues `work` on that stream. Nothing that it uses may be touched or released from the fork
  /// until `wait_for_side_stream`.
  virtual void run_on_side_stream(const std::function<void()>& work) { work(); }
  virtual void wait_for_side_stream() noexcept {}

  /// Until `leave_stream`, work is ordered as if it were queued on another `cudaStream_t`.
  virtual void join_stream(void* /*stream*/) {}
  virtual void leave_stream(void* /*stream*/) {}

  /// Says whether work goes into a CUDA graph that the caller is capturing, and does not run.
  virtual bool is_captured() const { return false; }
  /// @throws InvalidArgument if it does. The capture stays valid. `cause` ends the message.
  void require_no_capture(std::string_view cause) const;

  /// A batch with about this many pixels fills the device. With 0 it gains nothing from batches.
  Index batch_pixels = 0;

  /// Plans launches as for a GPU with less shared memory, so that tests can run such plans.
  virtual void limit_shared_memory(std::size_t /*bytes*/) {}
  /// Plans launches for another architecture, so that tests can run the kernels of older GPUs.
  virtual void assume_architecture(int /*architecture*/) {}
  /// Plans launches for this many multiprocessors, so that tests can see the GPU refuse some.
  virtual void assume_multiprocessors(int /*count*/) {}

  /// Makes `check_budget` fail once, after `calls` calls, so that tests can fail each allocation in
  /// turn.
  void fail_allocation_after(std::int64_t calls) { calls_until_failure_ = calls; }

  /// Checks an allocation against the budget, and must be called before each one.
  /// @throws OutOfMemory if the allocation would exceed the budget.
  void check_budget(std::size_t bytes);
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

/// While one thread captures a CUDA graph, CUDA by default fails any other thread's wait or
/// allocation, and the capture with it. A `CaptureExemption` frees its thread from that rule.
class CaptureExemption {
 public:
  /// It makes the GPU current first, or CUDA might open another. Without one it does nothing.
  explicit CaptureExemption(std::optional<int> gpu);
  CaptureExemption(const CaptureExemption&) = delete;
  CaptureExemption& operator=(const CaptureExemption&) = delete;
  ~CaptureExemption();

 private:
  std::optional<int> mode_before_;
};

/// Formats a size in whole megabytes, rounded up, so that it is enough as a budget.
std::string megabytes_text(std::size_t bytes);

std::shared_ptr<Executor> make_cpu_executor(int threads, std::size_t budget);
/// @throws DeviceError if no GPU can be used. The message says why.
std::shared_ptr<Executor> make_cuda_executor(const ContextOptions& options);

}  // namespace damascene::detail
