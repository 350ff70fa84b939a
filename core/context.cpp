#include <damascene/context.hpp>

#include "core/checks.hpp"
#include "core/context_state.hpp"
#include "core/cuda_status.hpp"
#include "core/parallel.hpp"

namespace damascene {
namespace {

std::shared_ptr<detail::Executor> open_gpu(const ContextOptions& options) {
  if constexpr (detail::with_cuda) {
    return detail::make_cuda_executor(options);
  } else {
    throw DeviceError(detail::installation_problem({}));
  }
}

/// Returns whether the CPU may replace CUDA. It may not after a caller's mistake (a fork, or a bad
/// GPU number), because the fallback would hide that.
bool may_fall_back(const ContextOptions& options) {
  if constexpr (detail::with_cuda) {
    const detail::CudaInstallation installation = detail::probe_installation();
    if (installation.is_forked ||
        (options.device && detail::installation_problem(installation).empty()))
      return false;
  }
  return options.backend == Backend::automatic;
}

}  // namespace

Context::Context(const ContextOptions& options) : state_(std::make_unique<detail::ContextState>()) {
  detail::require_range("context", "threads", options.threads, 0, 4096);
  state_->threads = detail::threads_or_cores(options.threads);
  if (options.backend != Backend::cpu) {
    try {
      state_->executor = open_gpu(options);
      state_->backend = Backend::cuda;
      return;
    } catch (const DeviceError& error) {
      if (!may_fall_back(options)) throw;
      state_->fallback_reason = error.what();
    }
  }
  state_->executor = detail::make_cpu_executor(state_->threads, options.memory_budget);
}

Context::Context(Backend backend) : Context(ContextOptions{.backend = backend}) {}
Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

Backend Context::backend() const {
  return state_->backend;
}

Memory Context::memory() const {
  return backend() == Backend::cuda ? Memory::device : Memory::host;
}

std::optional<int> Context::device() const {
  return state_->executor->gpu();
}

std::string Context::device_name() const {
  return state_->executor->name();
}

const std::string& Context::fallback_reason() const {
  return state_->fallback_reason;
}

void Context::synchronize() {
  state_->executor->synchronize();
}

std::vector<int> detail::usable_gpus([[maybe_unused]] std::size_t most,
                                     [[maybe_unused]] std::vector<std::string>& problems) {
  std::vector<int> numbers;
  if constexpr (with_cuda) {
    const CudaInstallation installation = probe_installation();
    for (int number = 0; number < installation.gpus && numbers.size() < most; ++number) {
      const std::string problem = gpu_problem(installation, probe_gpu(number));
      problem.empty() ? numbers.push_back(number) : problems.push_back(problem);
    }
  }
  return numbers;
}

std::vector<int> usable_devices() {
  std::vector<std::string> problems;
  return detail::usable_gpus(SIZE_MAX, problems);
}

}  // namespace damascene
