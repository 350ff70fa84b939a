// Free memory is read from NVML, which comes with the driver. CUDA itself would first open each
// GPU, which takes a third of a second and hundreds of megabytes from whoever is using it.
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "core/cuda_status.hpp"

namespace damascene::detail {
namespace {

/// `MemoryInfo` mirrors `nvmlMemory_t`, because many installations lack NVML's header.
struct MemoryInfo {
  unsigned long long total, free, used;
};

template <class... Arguments>
bool call(void* library, const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function != nullptr && function(arguments...) == 0;
}

}  // namespace

std::vector<std::size_t> free_memory_of_gpus(int gpus) {
  std::vector<std::size_t> free_bytes(gpus);
  void* nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (nvml == nullptr || !call(nvml, "nvmlInit_v2")) return free_bytes;
  for (int number = 0; number < gpus; ++number) {
    // NVML numbers the GPUs in its own way, and ignores CUDA_VISIBLE_DEVICES.
    char address[32] = {};
    void* gpu = nullptr;
    MemoryInfo memory{};
    if (cudaDeviceGetPCIBusId(address, sizeof address, number) == cudaSuccess &&
        call(nvml, "nvmlDeviceGetHandleByPciBusId_v2", &address[0], &gpu) &&
        call(nvml, "nvmlDeviceGetMemoryInfo", gpu, &memory)) {
      free_bytes[number] = memory.free;
    }
  }
  call(nvml, "nvmlShutdown");
  return free_bytes;
}

}  // namespace damascene::detail
