#include "core/machine_limits.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace damascene::detail {
namespace {

namespace fs = std::filesystem;

bool lists(const std::string& list, const std::string& word) {
  return ("," + list + ",").find("," + word + ",") != std::string::npos;
}

/// Returns this process's group for a controller of version 1. An empty name asks for version 2.
fs::path own_group(const fs::path& root, const std::string& controller) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (lists(controllers, controller)) return path;
  }
  return {};
}

/// Returns the folders of this process's groups and of their parents, whose limits hold too.
std::vector<fs::path> group_folders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::string other, top, mount_point, type, options;
    std::istringstream fields(line);
    fields >> other >> other >> other >> top >> mount_point;
    while (fields >> other && other != "-") continue;
    fields >> type >> other >> options;
    if (type != "cgroup2" && !(type == "cgroup" && lists(options, controller))) continue;
    // A container may mount only its own part of the tree.
    const fs::path below =
        own_group(root, type == "cgroup" ? controller : "").lexically_relative(top);
    folders.push_back(root / fs::path(mount_point).relative_path());
    for (const fs::path& part : below) {
      if (part == "." || part == "..") break;
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

/// Returns the number after `key` in a file with one key for each line, or 0.
std::size_t value_in(const fs::path& path, const std::string& key) {
  std::ifstream file(path);
  std::size_t value = 0;
  for (std::string word; file >> word;) {
    if (word == key && file >> value) break;
  }
  return value;
}

}  // namespace

std::optional<std::size_t> memory_left_in_control_groups(const fs::path& root) {
  // Version 1 writes nearly 2^63 where version 2 writes "max".
  constexpr std::size_t no_limit = std::size_t{1} << 62;
  std::optional<std::size_t> least;
  for (const fs::path& folder : group_folders(root, "memory")) {
    for (const auto& [file, key] :
         {std::pair{"memory.max", "anon"}, {"memory.limit_in_bytes", "total_rss"}}) {
      std::size_t limit = 0;
      if (!(std::ifstream(folder / file) >> limit) || limit >= no_limit) continue;
      // The group's page cache does not count, since the system drops it before it kills.
      const std::size_t left = limit - std::min(limit, value_in(folder / "memory.stat", key));
      least = std::min(left, least.value_or(left));
    }
  }
  return least;
}

std::optional<int> cores_of_control_groups(const fs::path& root) {
  std::optional<int> least;
  for (const fs::path& folder : group_folders(root, "cpu")) {
    long quota = 0, period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) continue;
    const auto cores = static_cast<int>((quota + period - 1) / period);
    least = std::min(cores, least.value_or(cores));
  }
  return least;
}

std::size_t free_gpu_bytes(std::size_t reported, bool is_integrated, const fs::path& root) {
  if (!is_integrated) return reported;
  const std::size_t available = 1024 * value_in(root / "proc/meminfo", "MemAvailable:");
  return std::max(reported, available);
}

}  // namespace damascene::detail
