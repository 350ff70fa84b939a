#pragma once
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <damascene/error.hpp>
#include <damascene/view.hpp>

namespace damascene {

namespace detail {
class ContextState;
}

enum class Backend {
  automatic,  ///< The context uses CUDA if a GPU is usable, and otherwise the CPU.
  cuda,
  cpu,
};

struct ContextOptions {
  Backend backend = Backend::automatic;
  /// `device` is the CUDA GPU's number. By default the context takes the GPU with the most free
  /// memory or, with a `stream`, the calling thread's current GPU.
  std::optional<int> device;
  int threads = 0;  ///< The CPU back end uses this many threads; 0 means all cores.
  /// The context holds at most this many bytes of the back end's memory; 0 allows all that is free.
  std::size_t memory_budget = 0;
  /// `stream` is the caller's `cudaStream_t`, which must outlive the context and its arrays. By
  /// default the context makes its own.
  std::optional<void*> stream;
};

/// A `Context` runs stages on one back end, and keeps its stream, memory pool and cached tables.
///
/// One thread at a time may use a context; separate contexts are independent. On CUDA a call makes
/// the context's GPU current, and returns once its work is queued, unless it says that it waits or
/// is given a view in host memory, which it copies.
class Context {
 public:
  /// @throws DeviceError if `Backend::cuda` is asked for and cannot be used. Unless the back end is
  /// `cpu`, it also throws if this process was forked after CUDA started, or if the machine has
  /// GPUs and `device` names no usable one.
  explicit Context(const ContextOptions& options = {});
  explicit Context(Backend backend);
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  /// Returns `cuda` or `cpu`, never `automatic`.
  Backend backend() const;
  /// Returns the memory in which this context's arrays lie.
  Memory memory() const;
  /// Returns the GPU's number, if the back end is CUDA.
  std::optional<int> device() const;
  /// Returns the GPU's name, or a text such as "CPU, 8 threads".
  std::string device_name() const;
  /// Returns why `Backend::automatic` fell back to the CPU, or an empty string if it did not.
  const std::string& fallback_reason() const;

  /// Waits for all queued work.
  void synchronize();

  detail::ContextState& state() const { return *state_; }

 private:
  std::unique_ptr<detail::ContextState> state_;
};

/// Returns the numbers of the CUDA GPUs that can be used. This opens each GPU.
std::vector<int> usable_devices();

}  // namespace damascene
