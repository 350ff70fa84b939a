// Long work runs without the GIL. It ends early on Ctrl-C, or when Python exits under its thread.
#pragma once
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include <nanobind/nanobind.h>

#include <damascene/error.hpp>

#include "core/interruption.hpp"

namespace damascene::python {

namespace nb = nanobind;

/// Makes a call of Python's C API that may wait for the GIL. Before 3.14, an exiting Python ends a
/// daemon thread there by unwinding it, which aborts the process in any destructor or handler. So
/// the thread sleeps until the process is gone, as it does from 3.14 on.
template <class Call>
auto sleep_if_ended(const Call& call) {
  try {
    return call();
  } catch (...) {
    while (true) pause();
  }
}

/// Calls a Python function, with the GIL held.
template <class... Arguments>
nb::object call_python(nb::handle function, const Arguments&... arguments) {
  const nb::tuple tuple = nb::make_tuple(arguments...);
  PyObject* result =
      sleep_if_ended([&] { return PyObject_CallObject(function.ptr(), tuple.ptr()); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

inline void stop_if_python_has_ended() {
  if (Py_IsInitialized() == 0) throw Error("Python has ended");
}

/// `WithGil` takes the GIL in the middle of long work, on any of its threads.
class WithGil {
 public:
  WithGil() {
    stop_if_python_has_ended();
    state_ = sleep_if_ended(PyGILState_Ensure);
  }
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() {
    sleep_if_ended([&] { PyGILState_Release(state_); });
  }

 private:
  PyGILState_STATE state_;
};

/// `LongWork` releases the GIL, and lets Ctrl-C or Python's exit stop the work. Python handles
/// signals only on the main thread.
class LongWork {
 public:
  LongWork() {
    [[maybe_unused]] static const bool is_prepared = prepare_for_exit();
    ++under_way_;
    state_ = PyEval_SaveThread();
  }
  LongWork(const LongWork&) = delete;
  LongWork& operator=(const LongWork&) = delete;
  ~LongWork() {
    --under_way_;
    sleep_if_ended([&] { PyEval_RestoreThread(state_); });
  }

 private:
  static void check_signals() {
    if (Py_IsInitialized() == 0) return;  // A finaliser on the main thread may still do work.
    const WithGil locked;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

  /// The process is about to destroy the statics of CUDA, GDAL and this library, which the work
  /// may be using. The wait is bounded, since work may be stuck in a pipe or in a callback.
  static void await_work() {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
    while (under_way_ > 0 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  static bool prepare_for_exit() {
    // A forked child has none of its parent's other threads.
    pthread_atfork(nullptr, nullptr, [] { under_way_ = 0; });
    return Py_AtExit(await_work) == 0;
  }

  static inline std::atomic<int> under_way_ = 0;
  detail::Interruptible interruptible_{syscall(SYS_gettid) == getpid() ? check_signals
                                                                       : stop_if_python_has_ended};
  PyThreadState* state_;
};

using Unlocked = nb::call_guard<LongWork>;

template <class Work>
auto without_gil(const Work& work) {
  const LongWork unlocked;
  return work();
}

}  // namespace damascene::python
