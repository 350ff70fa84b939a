// These helpers list files, and read and write the numbers in their bytes.
#pragma once
#include <cmath>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "filesystem/file_bytes.hpp"

namespace damascene::detail {

/// Lists the folder's files with one of these extensions in any case, or else all, sorted by name.
/// It skips hidden files, such as the `._*` that macOS leaves.
std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder,
                                              const std::vector<std::string_view>& extensions);
/// Lists a folder's images as `list_files` does, and its files with the extensions in `also`.
std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder,
                                               const std::vector<std::string_view>& also = {});
/// Picks these from a listing of all files.
std::vector<std::filesystem::path> images_among(const std::vector<std::filesystem::path>& files,
                                                const std::vector<std::string_view>& also = {});
/// Picks the `files` that are neither among their `images` nor those images' world files and such.
std::vector<std::filesystem::path> files_passed_over(
    const std::vector<std::filesystem::path>& files,
    const std::vector<std::filesystem::path>& images);
/// Lists a folder's images. @throws FileError if it has none.
std::vector<std::filesystem::path> images_in(const std::filesystem::path& folder);
/// Returns false rather than throwing, since a bad path is reported when it is read as a file.
bool is_folder(const std::filesystem::path& path);
std::string lower_case_extension(const std::filesystem::path& path);
bool has_tiff_extension(const std::filesystem::path& path);

/// Appends a number as it lies in memory.
template <class T>
void append_bytes(std::string& bytes, T value) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file formats are little-endian");
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

/// Reads a number at `offset`. The caller must have checked that the bytes are there.
template <class T>
T number_at(std::string_view bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

/// Converts the bits of a float16.
inline float from_half(std::uint16_t half) {
  const int exponent = half >> 10 & 31;
  const auto fraction = static_cast<float>(half & 1023);
  const float size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                     : exponent == 0 ? std::ldexp(fraction, -24)
                                     : std::ldexp(1024 + fraction, exponent - 25);
  return half >> 15 != 0 ? -size : size;
}

}  // namespace damascene::detail
