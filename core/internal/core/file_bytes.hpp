// These functions read whole files, and write files atomically.
#pragma once
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <damascene/error.hpp>

namespace damascene::detail {

/// Returns whether `path` is `-`, which means stdin for reading and stdout for writing.
inline bool is_standard_stream(const std::filesystem::path& path) {
  return path == "-";
}

[[noreturn]] void throw_file_error(const std::filesystem::path& path, std::string_view cause);

/// @throws FileError if the file is missing, unreadable or empty.
std::string read_file(const std::filesystem::path& path);

/// Has `write` fill a hidden file with the same extension beside `path`, then renames that.
/// `write` returns whether it succeeded. Missing folders are made. For stdout, the file is a
/// temporary one with the given `extension`.
void write_by_rename(const std::filesystem::path& path,
                     const std::function<bool(const std::filesystem::path&)>& write,
                     std::string_view extension = {});
void write_file(const std::filesystem::path& path, std::string_view bytes);
/// Tries to write a file in `folder`, or where that would be made, and leaves nothing behind.
/// @throws FileError if it cannot.
void require_writable(const std::filesystem::path& folder);
/// Removes the hidden files that a killed process left while it wrote one of `paths`.
void remove_partial_files(const std::vector<std::filesystem::path>& paths);

}  // namespace damascene::detail
