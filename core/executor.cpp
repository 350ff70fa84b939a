#include "core/executor.hpp"

#include <fmt/format.h>

#include "core/portable.hpp"

#if DAMASCENE_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace damascene::detail {

std::string megabytes_text(std::size_t bytes) {
  return fmt::format("{} MB", divide_up(bytes, 1000000));
}

CaptureExemption::CaptureExemption([[maybe_unused]] std::optional<int> gpu) {
#if DAMASCENE_WITH_CUDA
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  if (gpu && cudaSetDevice(*gpu) == cudaSuccess &&
      cudaThreadExchangeStreamCaptureMode(&mode) == cudaSuccess)
    mode_before_ = mode;
#endif
}

CaptureExemption::~CaptureExemption() {
  if (!mode_before_) return;
#if DAMASCENE_WITH_CUDA
  auto mode = static_cast<cudaStreamCaptureMode>(*mode_before_);
  cudaThreadExchangeStreamCaptureMode(&mode);
#endif
}

void Executor::require_no_capture(std::string_view cause) const {
  if (is_captured())
    throw InvalidArgument(fmt::format("this call cannot be captured in a CUDA graph: {}", cause));
}

void Executor::fetch(std::span<const Transfer> transfers, const std::function<void()>& meanwhile) {
  for (const auto& [source, destination, bytes] : transfers) {
    if (bytes > 0) copy(source, destination, bytes, Memory::host);
  }
  if (meanwhile) meanwhile();
}

void Executor::check_budget(std::size_t bytes) {
  const bool is_made_to_fail = calls_until_failure_ >= 0 && calls_until_failure_-- == 0;
  if (!is_made_to_fail && bytes <= budget_ - used_bytes_) return;
  throw OutOfMemory(fmt::format(
      "allocating {} bytes, beside {} in use, would break the memory budget of {}. Raise it.",
      bytes, used_bytes_, megabytes_text(min(budget_, capacity()))));
}

}  // namespace damascene::detail
