// These functions tell a folder's ground truth from the images that may lie beside it.
#pragma once
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace damascene::detail {

/// Says whether a character parts the words of a file's name.
inline bool is_separator(char letter) {
  return letter == '_' || letter == '-' || letter == '.';
}

/// Returns "7" for "7_masks" and "7_2" for "7_mask_2", and nothing for a stem without such a word.
std::optional<std::string> without_truth_word(const std::string& stem);

/// Lists the pictures, arrays and `.mat` files that are no photographs, or else the vector files.
std::vector<std::filesystem::path> truth_files_in(const std::filesystem::path& folder);

/// Lists the files that a name or a format marks as the ground truth of a folder's own images.
std::vector<std::filesystem::path> truth_beside_images(const std::filesystem::path& folder);

}  // namespace damascene::detail
