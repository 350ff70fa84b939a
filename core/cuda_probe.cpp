#include <unistd.h>

#include <atomic>

#include "core/cuda_executor.hpp"
#include "core/cuda_status.hpp"
#include "core/machine_limits.hpp"

namespace damascene::detail {

CudaInstallation probe_installation() {
  CudaInstallation installation{.runtime_version = CUDART_VERSION,
                                .architectures = DAMASCENE_ARCHITECTURES};
  // In a forked child, any call may wait for a lock that a thread of the parent held.
  static std::atomic<pid_t> started_in = 0;
  installation.is_forked = started_in != 0 && started_in != getpid();
  if (installation.is_forked) return installation;
  cudaDriverGetVersion(&installation.driver_version);
  const cudaError_t status = cudaGetDeviceCount(&installation.gpus);
  // The parent may also have started CUDA through another library.
  installation.is_forked = status == cudaErrorInitializationError;
  if (status == cudaSuccess) started_in = getpid();
  if (status != cudaSuccess) {
    cudaGetLastError();
    installation.gpus = 0;
    if (status != cudaErrorNoDevice) installation.failure = cudaGetErrorString(status);
  }
  return installation;
}

GpuStatus probe_gpu(int number) {
  GpuStatus gpu{.number = number};
  cudaDeviceProp properties{};
  cudaError_t status = cudaGetDeviceProperties(&properties, number);
  gpu.limits = {.name = properties.name,
                .architecture = 10 * properties.major + properties.minor,
                .multiprocessors = properties.multiProcessorCount,
                .shared_per_block = properties.sharedMemPerBlockOptin,
                .shared_per_multiprocessor = properties.sharedMemPerMultiprocessor,
                .threads_per_block = properties.maxThreadsPerBlock,
                .layered_texture_side =
                    min(properties.maxTexture2DLayered[0], properties.maxTexture2DLayered[1]),
                .cooperative_launches = properties.cooperativeLaunch != 0};
  gpu.total_bytes = properties.totalGlobalMem;
  gpu.is_integrated = properties.integrated != 0;
  gpu.has_memory_pools = properties.memoryPoolsSupported != 0;

  std::size_t total_bytes = 0;
  cudaFuncAttributes attributes{};
  if (status == cudaSuccess) status = cudaSetDevice(number);
  const CaptureExemption exemption(status == cudaSuccess ? std::optional(number) : std::nullopt);
  if (status == cudaSuccess) status = cudaMemGetInfo(&gpu.free_bytes, &total_bytes);
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, probe_kernel());
  gpu.free_bytes = free_gpu_bytes(gpu.free_bytes, gpu.is_integrated);
  if (status == cudaSuccess) return gpu;

  cudaGetLastError();
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
      status == cudaErrorUnsupportedPtxVersion) {
    gpu.has_code = false;
  } else if (status == cudaErrorMemoryAllocation) {
    gpu.too_full_to_open = true;
  } else {
    gpu.failure = cudaGetErrorString(status);
  }
  return gpu;
}

}  // namespace damascene::detail
