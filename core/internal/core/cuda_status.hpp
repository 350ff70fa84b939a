// These functions probe this machine's CUDA installation, and say what keeps it from working.
#pragma once
#include <cstddef>
#include <string>
#include <vector>

#include "core/launch_plan.hpp"

namespace damascene::detail {

struct CudaInstallation {
  /// Versions are 1000 x major + 10 x minor. The runtime's is 0 in a build without CUDA, and the
  /// driver's is 0 if none is installed.
  int runtime_version = 0;
  int driver_version = 0;
  std::string architectures;  ///< The build's targets are in CMake's form, such as "75-real 90".
  int gpus = 0;
  bool is_forked = false;  ///< The parent process had started CUDA before the fork.
  std::string failure;     ///< `failure` is CUDA's message if it could not count the GPUs.
};

struct GpuStatus {
  int number = 0;
  DeviceLimits limits;
  std::size_t total_bytes = 0;
  std::size_t free_bytes = 0;
  bool is_integrated = false;  ///< The GPU shares the host's memory.
  bool has_code = true;
  bool has_memory_pools = true;
  bool too_full_to_open = false;
  /// `failure` is CUDA's message if the GPU did not open for another reason.
  std::string failure;
};

/// The next three functions exist in CUDA builds only. `probe_gpu` makes the GPU current.
CudaInstallation probe_installation();
GpuStatus probe_gpu(int number);
/// Returns each GPU's free bytes, or 0 where the driver does not say. It opens no GPU.
std::vector<std::size_t> free_memory_of_gpus(int gpus);

/// Returns the numbers of the first `most` GPUs that work, and adds to `problems` why it
/// skipped any others.
std::vector<int> usable_gpus(std::size_t most, std::vector<std::string>& problems);

/// Returns the GPUs' numbers in descending order of free memory.
std::vector<int> by_free_memory(const std::vector<std::size_t>& free_bytes);

/// Returns whether DAMASCENE_SYNC=1 asks to wait after each launch, to trace faults to kernels.
bool waits_after_launches();

std::string version_text(int version);

/// Each of these two returns a problem's cause and remedy, or an empty string if all is well.
std::string installation_problem(const CudaInstallation& installation);
std::string gpu_problem(const CudaInstallation& installation, const GpuStatus& gpu);
/// Returns a warning if the GPU has too little free memory for an ordinary photograph.
std::string memory_problem(const GpuStatus& gpu);

}  // namespace damascene::detail
