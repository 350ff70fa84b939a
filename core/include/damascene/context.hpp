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
  automatic,  ///< CUDA where a usable card is present, otherwise the CPU.
  cuda,
  cpu,
};

struct ContextOptions {
  Backend backend = Backend::automatic;
  /// The CUDA card's number. Without one it is the card with the most free memory or, with a
  /// `stream`, the calling thread's current card.
  std::optional<int> device;
  int threads = 0;  ///< CPU threads; 0 means all cores.
  /// The most of the back end's memory to hold at once, in bytes; 0 for all that is free.
  std::size_t memory_budget = 0;
  /// The caller's `cudaStream_t`. It must outlive the context and its arrays. Without one, the
  /// context makes its own.
  std::optional<void*> stream;
};

/// Where stages run: a back end with its stream, memory pool and cached tables.
///
/// One thread at a time may use a context; separate contexts are independent. On CUDA a call makes
/// the context's card current, and returns once its work is queued, unless it says that it waits or
/// is given a view in host memory, which it copies.
class Context {
 public:
  /// @throws DeviceError if `Backend::cuda` is asked for and cannot be used, if this process was
  /// forked after CUDA started and the back end is not `cpu`, or if the machine has cards and
  /// `device` names none that can.
  explicit Context(const ContextOptions& options = {});
  explicit Context(Backend backend);
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  /// `cuda` or `cpu`, never `automatic`.
  Backend backend() const;
  /// Where this context's arrays lie.
  Memory memory() const;
  /// The card's number, if the back end is CUDA.
  std::optional<int> device() const;
  /// The card's name, or the CPU's thread count in words.
  std::string device_name() const;
  /// Why `Backend::automatic` took the CPU; empty otherwise.
  const std::string& fallback_reason() const;

  /// Waits for all queued work.
  void synchronize();

  detail::ContextState& state() const { return *state_; }

 private:
  std::unique_ptr<detail::ContextState> state_;
};

/// Returns the numbers of the CUDA cards that can be used. This opens each card.
std::vector<int> usable_devices();

}  // namespace damascene
