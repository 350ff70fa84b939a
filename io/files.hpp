#pragma once
#include <cstring>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <damascene/error.hpp>

namespace damascene::detail {

/// `-`: stdin for what reads, and stdout for what writes.
inline bool is_standard_stream(const std::filesystem::path& path) {
  return path == "-";
}

[[noreturn]] void throw_file_error(const std::filesystem::path& path, std::string_view cause);

/// @throws FileError if the file is missing, unreadable or empty.
std::string read_file(const std::filesystem::path& path);

/// The folder's files with one of these extensions in any case, sorted by name. Hidden files, such
/// as the `._*` that macOS leaves, are passed over.
std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder,
                                              const std::vector<std::string_view>& extensions);
std::string lower_case_extension(const std::filesystem::path& path);
bool has_tiff_extension(const std::filesystem::path& path);

/// Has `write` fill a hidden file with the same extension beside `path`, then renames that.
/// `write` returns whether it succeeded. Missing folders are made. For stdout, the file is a
/// temporary one with the given `extension`.
void write_by_rename(const std::filesystem::path& path,
                     const std::function<bool(const std::filesystem::path&)>& write,
                     std::string_view extension = {});
void write_file(const std::filesystem::path& path, std::string_view bytes);
/// Removes the hidden files that a killed process left while it wrote one of `paths`.
void remove_partial_files(const std::vector<std::filesystem::path>& paths);

/// Appends a number as it lies in memory.
template <class T>
void append_bytes(std::string& bytes, T value) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file formats are little-endian");
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// The caller has checked that the bytes are there.
template <class T>
T number_at(std::string_view bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

}  // namespace damascene::detail
