#pragma once
#include <dlfcn.h>
#include <unistd.h>

#include <mutex>

#include <nanobind/stl/optional.h>

#include <damascene/detector.hpp>

#include "core/context_state.hpp"
#include "python/native/conversions.hpp"

namespace damascene::python {

/// The caller's `cudaStream_t`, or -1 if its arrays lie on the host.
using Stream = std::intptr_t;

/// Our calls make their card current, which PyTorch and CuPy would then allocate on. This goes back
/// through the driver, since the runtime would open card 0 where none was current.
class KeepCurrentCard {
 public:
  explicit KeepCurrentCard(bool may_use_cuda) {
    if (!may_use_cuda) return;
    static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (driver == nullptr) return;
    reinterpret_cast<int (*)(void**)>(dlsym(driver, "cuCtxGetCurrent"))(&before_);
    restore_ = reinterpret_cast<int (*)(void*)>(dlsym(driver, "cuCtxSetCurrent"));
  }
  KeepCurrentCard(const KeepCurrentCard&) = delete;
  KeepCurrentCard& operator=(const KeepCurrentCard&) = delete;
  ~KeepCurrentCard() {
    if (restore_ != nullptr) restore_(before_);
  }

 private:
  void* before_ = nullptr;
  int (*restore_)(void*) = nullptr;
};

/// A detector and its context, which any of Python's threads may use in turn.
class Engine {
 public:
  Engine(const DetectorOptions& options, const ContextOptions& where) {
    const KeepCurrentCard keep(where.backend != Backend::cpu);
    detector_ = std::make_unique<Detector>(options, Context(where));
  }
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  ~Engine() {
    // A forked child must not touch what a thread of its parent may have been using.
    if (getpid() != owner_) {
      [[maybe_unused]] const Detector* abandoned = detector_.release();
      return;
    }
    const KeepCurrentCard keep(is_on_card());
    detector_.reset();
  }

  Context& context() { return detector_->context(); }

  /// Calls `work(detector)` without the GIL, as if on `stream`.
  template <class Work>
  auto run(Stream stream, const Work& work) {
    const nb::gil_scoped_release unlocked;
    const std::lock_guard lock(mutex_);
    const KeepCurrentCard keep(is_on_card());
    const InStream order(detail::executor_of(context()), stream);
    return work(*detector_);
  }

 private:
  class InStream {
   public:
    InStream(detail::Executor& executor, Stream stream) : executor_(executor), stream_(stream) {
      if (stream_ >= 0) executor_.follow(handle());
    }
    InStream(const InStream&) = delete;
    InStream& operator=(const InStream&) = delete;
    /// Also after an error, as the caller then frees arrays that queued work may use.
    ~InStream() noexcept(false) {
      try {
        if (stream_ >= 0) executor_.lead(handle());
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

  bool is_on_card() { return context().backend() == Backend::cuda; }

  pid_t owner_ = getpid();
  std::mutex mutex_;
  std::unique_ptr<Detector> detector_;
};

void bind_detector(nb::module_& module);
void bind_stages(nb::module_& module);

}  // namespace damascene::python
