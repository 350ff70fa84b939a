// These functions read and write whole files.
#pragma once
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include <damascene/error.hpp>

namespace damascene::detail {

/// Returns whether `path` is `-`, which means stdin for reading and stdout for writing.
inline bool is_standard_stream(const std::filesystem::path& path) {
  return path == "-";
}

[[noreturn]] void throw_file_error(const std::filesystem::path& path, std::string_view cause);

/// @throws FileError if the file is missing, unreadable or empty.
std::string read_file(const std::filesystem::path& path);

/// Writes the bytes as a `PendingFile`, and publishes that. `sidecars` is called in between, so the
/// file never appears without them, and they do not change if it cannot be written.
void write_file(const std::filesystem::path& path, std::string_view bytes,
                const std::function<void(bool replaces_a_file)>& sidecars = {});

/// Returns whether both paths lead to one file that exists, through links of either kind too.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

}  // namespace damascene::detail
