#pragma once
#include <dlfcn.h>
#include <unistd.h>

#include <mutex>
#include <variant>

#include <nanobind/stl/optional.h>

#include <damascene/detector.hpp>

#include "conversions.hpp"
#include "core/context_state.hpp"

namespace damascene::python {

/// A `Stream` is the caller's `cudaStream_t`, or -1 if the arrays lie on the host.
using Stream = std::intptr_t;

/// `CudaContextGuard` restores the caller's CUDA context, or PyTorch and CuPy would allocate on the
/// library's GPU. It uses the driver API, since the runtime would open GPU 0 if none was current.
class CudaContextGuard {
 public:
  explicit CudaContextGuard(bool may_use_cuda) {
    if (!may_use_cuda) return;
    static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (driver == nullptr) return;
    reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxGetCurrent"))(&before_);
    restore_ = reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuCtxSetCurrent"));
  }
  CudaContextGuard(const CudaContextGuard&) = delete;
  CudaContextGuard& operator=(const CudaContextGuard&) = delete;
  ~CudaContextGuard() {
    if (restore_ != nullptr) restore_(before_);
  }

 private:
  void* before_ = nullptr;
  int (*restore_)(void*) = nullptr;
};

/// `OnDevice` owns an object that may use a GPU. It keeps the caller's CUDA context while it
/// creates and destroys the object.
template <class Held>
class OnDevice {
 public:
  template <class Open>
  OnDevice(Backend backend, const Open& open) : may_use_cuda_(backend != Backend::cpu) {
    const CudaContextGuard keep(may_use_cuda_);
    held_ = open();
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

  ~OnDevice() {
    // A forked child must not touch what a thread of its parent may have been using.
    if (getpid() != owner_) {
      [[maybe_unused]] const Held* abandoned = held_.release();
      return;
    }
    const CudaContextGuard keep(may_use_cuda_);
    held_.reset();
  }

  Held& get() { return *held_; }

 private:
  pid_t owner_ = getpid();
  bool may_use_cuda_;
  std::unique_ptr<Held> held_;
};

/// An `Engine` is a context, with a detector on it unless it serves single stages. Python's threads
/// may use it in turn.
class Engine {
 public:
  Engine(const DetectorOptions* options, const ContextOptions& where)
      : held_(where.backend, [&] {
          return options != nullptr ? std::make_unique<Held>(Detector(*options, Context(where)))
                                    : std::make_unique<Held>(Context(where));
        }) {}

  Detector& detector() { return std::get<Detector>(held_.get()); }
  Context& context() {
    Context* own = std::get_if<Context>(&held_.get());
    return own != nullptr ? *own : detector().context();
  }

  /// Calls `work()` without the GIL, and orders its device work as if it ran on `stream`.
  template <class Work>
  auto run(Stream stream, const Work& work) {
    const LongWork unlocked;
    const std::lock_guard lock(mutex_);
    const CudaContextGuard keep(is_on_gpu());
    const detail::CaptureExemption exemption(context().device());
    const StreamOrder order(detail::executor_of(context()), stream);
    return work();
  }

 private:
  class StreamOrder {
   public:
    StreamOrder(detail::Executor& executor, Stream stream) : executor_(executor), stream_(stream) {
      if (stream_ >= 0) executor_.join_stream(handle());
    }
    StreamOrder(const StreamOrder&) = delete;
    StreamOrder& operator=(const StreamOrder&) = delete;
    /// Signals the stream even on error, as the caller then frees arrays that queued work may use.
    ~StreamOrder() noexcept(false) {
      try {
        if (stream_ >= 0) executor_.leave_stream(handle());
      } catch (const Error&) {
        if (std::uncaught_exceptions() == 0) throw;
      }
    }

   private:
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has the handle as a number.
    void* handle() const { return reinterpret_cast<void*>(stream_); }

    detail::Executor& executor_;
    Stream stream_;
  };

  bool is_on_gpu() { return context().backend() == Backend::cuda; }

  using Held = std::variant<Context, Detector>;

  std::mutex mutex_;
  OnDevice<Held> held_;
};

void bind_defaults(nb::module_& module);
void bind_detector(nb::module_& module);
void bind_images(nb::module_& module);
void bind_regions(nb::module_& module);
void bind_selection(nb::module_& module);
void bind_scoring(nb::module_& module);
void bind_stages(nb::module_& module);
void bind_training(nb::module_& module);

}  // namespace damascene::python
