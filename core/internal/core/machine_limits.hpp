// Containers, systemd and Slurm limit a job through control groups. Past the memory limit the
// system kills it without a word, and past the CPU quota it stalls all its threads.
#pragma once
#include <cstddef>
#include <filesystem>
#include <optional>

namespace damascene::detail {

/// Returns the bytes that this process may still take before a control group kills it, if one
/// limits it. Each of these functions looks for /proc and /sys in `root`.
std::optional<std::size_t> memory_left_in_control_groups(const std::filesystem::path& root = "/");

/// Returns the strictest CPU quota in whole cores, rounded up, if there is one.
std::optional<int> cores_of_control_groups(const std::filesystem::path& root = "/");

/// Returns the bytes that can be allocated on a GPU whose driver reports `reported` as free. An
/// integrated GPU shares the host's memory, where the driver counts the page cache as used.
std::size_t free_gpu_bytes(std::size_t reported, bool is_integrated,
                           const std::filesystem::path& root = "/");

}  // namespace damascene::detail
