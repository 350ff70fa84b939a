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
  const cudaError_t status = cudaGetDeviceCount(&installation.cards);
  // The parent may also have started CUDA through another library.
  installation.is_forked = status == cudaErrorInitializationError;
  if (status == cudaSuccess) started_in = getpid();
  if (status != cudaSuccess) {
    cudaGetLastError();
    installation.cards = 0;
    if (status != cudaErrorNoDevice) installation.failure = cudaGetErrorString(status);
  }
  return installation;
}

CardStatus probe_card(int number) {
  CardStatus card{.number = number};
  cudaDeviceProp properties{};
  cudaError_t status = cudaGetDeviceProperties(&properties, number);
  card.limits = {.name = properties.name,
                 .architecture = 10 * properties.major + properties.minor,
                 .multiprocessors = properties.multiProcessorCount,
                 .shared_per_block = properties.sharedMemPerBlockOptin,
                 .shared_per_multiprocessor = properties.sharedMemPerMultiprocessor,
                 .threads_per_block = properties.maxThreadsPerBlock,
                 .layered_texture_side =
                     smaller(properties.maxTexture2DLayered[0], properties.maxTexture2DLayered[1]),
                 .cooperative_launches = properties.cooperativeLaunch != 0};
  card.total_bytes = properties.totalGlobalMem;
  card.is_integrated = properties.integrated != 0;
  card.has_memory_pools = properties.memoryPoolsSupported != 0;

  std::size_t total_bytes = 0;
  cudaFuncAttributes attributes{};
  if (status == cudaSuccess) status = cudaSetDevice(number);
  if (status == cudaSuccess) status = cudaMemGetInfo(&card.free_bytes, &total_bytes);
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, probe_kernel());
  card.free_bytes = free_card_bytes(card.free_bytes, card.is_integrated);
  if (status == cudaSuccess) return card;

  cudaGetLastError();
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
      status == cudaErrorUnsupportedPtxVersion) {
    card.has_code = false;
  } else if (status == cudaErrorMemoryAllocation) {
    card.too_full_to_open = true;
  } else {
    card.failure = cudaGetErrorString(status);
  }
  return card;
}

}  // namespace damascene::detail
