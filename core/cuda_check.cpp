// This file turns CUDA's status codes into errors that blame the right call.
#include <fmt/format.h>

#include "core/cuda_executor.hpp"

namespace damascene::detail {
namespace {

/// Returns whether a running kernel raised `status`, which the next call of any kind receives.
bool is_kernel_fault(cudaError_t status) {
  switch (status) {
    case cudaErrorIllegalAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorHardwareStackError:
    case cudaErrorAssert:
    case cudaErrorLaunchTimeout:
    case cudaErrorLaunchFailure:
      return true;
    default:
      return false;
  }
}

}  // namespace

void CudaExecutor::check(cudaError_t status, std::string_view action) const {
  if (status == cudaSuccess) return;
  // The error is cleared, or the caller's own cudaGetLastError would meet it again.
  cudaGetLastError();
  if (!known_fault_.empty()) throw DeviceError(known_fault_);
  const char* cause = cudaGetErrorString(status);
  if (is_kernel_fault(status)) {
    throw DeviceError(fmt::format(
        "an earlier kernel faulted on {}: {}. The last one queued was {} ({}); run with "
        "DAMASCENE_SYNC=1 to name the one at fault. CUDA is unusable until the process restarts.",
        limits_.name, cause, last_launched_.kernel, last_launched_.stage));
  }
  const std::string failure = fmt::format("{} failed on {}: {}", action, limits_.name, cause);
  if (status == cudaErrorMemoryAllocation) {
    throw OutOfMemory(failure + ". Free the GPU's memory, or use a smaller image or the CPU.");
  }
  throw DeviceError(failure + ". `damascene doctor` checks the installation.");
}

void CudaExecutor::prepare_launch(const LaunchPlan& plan, const void* kernel) const {
  require_fit(plan, limits_);
  if (!plan.needs_opt_in()) return;
  // The kernel opts in to the GPU's limit, not to this plan's bytes, because other threads launch
  // it with other plans.
  const cudaError_t status =
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                           static_cast<int>(limits_.shared_per_block));
  if (status != cudaSuccess) check(status, describe(plan, limits_) + ": the opt-in");
}

cudaFuncAttributes CudaExecutor::attributes_of(const void* kernel) const {
  cudaFuncAttributes attributes{};
  stream();  // This call makes the GPU current.
  check(cudaFuncGetAttributes(&attributes, kernel), "asking for a kernel's architecture");
  return attributes;
}

bool CudaExecutor::starts_early(const LaunchPlan& plan, const void* kernel) const {
  // Code for an older architecture also runs on a later GPU, but does not wait by itself.
  return CUDART_VERSION >= 13000 && plan.awaits_previous && attributes_of(kernel).ptxVersion >= 90;
}

bool CudaExecutor::check_launch(const LaunchPlan& plan, cudaError_t status) {
  // Under MPS a process may get fewer multiprocessors than the GPU says it has.
  if (plan.cooperative && (status == cudaErrorCooperativeLaunchTooLarge ||
                           status == cudaErrorNotSupported || status == cudaErrorNotPermitted)) {
    cudaGetLastError();
    limits_.cooperative_launches = false;
    return false;
  }
  if (status != cudaSuccess) check(status, describe(plan, limits_) + ": the launch");
  last_launched_ = plan.name;
  if (!waits_after_launches_ || is_captured()) return true;
  const CaptureExemption exemption(device_);
  status = cudaStreamSynchronize(stream_);
  if (is_kernel_fault(status)) {
    known_fault_ = fmt::format(
        "{} faulted: {}. CUDA is unusable until the process restarts; compute-sanitizer shows the "
        "line, and the CPU back end avoids the kernel.",
        describe(plan, limits_), cudaGetErrorString(status));
  }
  check(status, "waiting for the GPU");
  return true;
}

}  // namespace damascene::detail
