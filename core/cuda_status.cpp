#include "core/cuda_status.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include <fmt/format.h>

namespace damascene::detail {
namespace {

constexpr int oldest_architecture = 75;
constexpr std::size_t megabyte = 1000000;
constexpr std::size_t photograph_bytes = 200 * megabyte;
constexpr const char* free_memory_cure =
    "Stop the programs that hold its memory (nvidia-smi lists them), or choose another GPU.";

std::string title(const GpuStatus& gpu) {
  return fmt::format("GPU {} ({})", gpu.number, gpu.limits.name);
}

}  // namespace

std::vector<int> by_free_memory(const std::vector<std::size_t>& free_bytes) {
  std::vector<int> numbers(free_bytes.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::stable_sort(numbers, std::greater(), [&](int gpu) { return free_bytes[gpu]; });
  return numbers;
}

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string installation_problem(const CudaInstallation& installation) {
  const int runtime_major = installation.runtime_version / 1000;
  if (installation.runtime_version == 0) {
    return "this build has no CUDA back end. Install CUDA Toolkit 12 or later and build again.";
  }
  if (installation.is_forked) {
    return "CUDA cannot start, as in a process that was forked after its parent started it. Start "
           "workers with 'spawn', or use the CPU back end. If nothing was forked, check "
           "nvidia-smi.";
  }
  if (installation.driver_version == 0) {
    return "no NVIDIA driver is installed. If the machine has an NVIDIA GPU, install its driver; "
           "start a container with --gpus all.";
  }
  if (installation.driver_version / 1000 < runtime_major) {
    return fmt::format(
        "the NVIDIA driver is too old: it supports CUDA {}, and this build needs CUDA {}. Update "
        "the driver, or build with a toolkit that it supports.",
        version_text(installation.driver_version), runtime_major);
  }
  if (!installation.failure.empty()) {
    return fmt::format(
        "the NVIDIA driver does not start: {}. Check nvidia-smi; after a driver update, reboot.",
        installation.failure);
  }
  if (installation.gpus == 0) {
    return "the NVIDIA driver sees no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES.";
  }
  return {};
}

std::string gpu_problem(const CudaInstallation& installation, const GpuStatus& gpu) {
  const int architecture = gpu.limits.architecture;
  if (gpu.too_full_to_open) {
    return fmt::format("{} has too little free memory to start CUDA. {}", title(gpu),
                       free_memory_cure);
  }
  if (!gpu.failure.empty()) {
    return fmt::format("{} cannot be opened: {}. Check nvidia-smi, or choose another GPU.",
                       title(gpu), gpu.failure);
  }
  if (architecture < oldest_architecture) {
    return fmt::format("{} is sm_{}, older than sm_{}. Use a newer GPU or the CPU back end.",
                       title(gpu), architecture, oldest_architecture);
  }
  if (!gpu.has_code) {
    return fmt::format(
        "this build has no code for {0}: it is sm_{1}, and the build is for {2}. Build again with "
        "-DCMAKE_CUDA_ARCHITECTURES={1}, or with the release preset.",
        title(gpu), architecture, installation.architectures);
  }
  if (!gpu.has_memory_pools) {
    return fmt::format(
        "the driver offers no memory pools on {}. On a virtual GPU, have unified memory enabled; "
        "otherwise use the CPU back end.",
        title(gpu));
  }
  return {};
}

std::string memory_problem(const GpuStatus& gpu) {
  if (gpu.free_bytes >= photograph_bytes) return {};
  return fmt::format("{} has too little free memory: {} MB, and a 321x481 image needs {} MB. {}",
                     title(gpu), gpu.free_bytes / megabyte, photograph_bytes / megabyte,
                     free_memory_cure);
}

bool waits_after_launches() {
  const char* value = std::getenv("DAMASCENE_SYNC");
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace damascene::detail
