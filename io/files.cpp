#include "io/files.hpp"

#include <algorithm>
#include <locale>

namespace damascene::detail {

namespace fs = std::filesystem;

std::string lower_case_extension(const fs::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = std::tolower(letter, std::locale::classic());
  return extension;
}

bool has_tiff_extension(const fs::path& path) {
  return lower_case_extension(path).starts_with(".tif");
}

std::vector<fs::path> list_files(const fs::path& folder,
                                 const std::vector<std::string_view>& extensions) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw_file_error(folder, "the folder cannot be read: " + error.message());
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : entries) {
    if (entry.is_directory(error) || entry.path().filename().string().starts_with('.')) continue;
    if (std::count(extensions.begin(), extensions.end(), lower_case_extension(entry)) > 0)
      files.push_back(entry);
  }
  std::sort(files.begin(), files.end());
  return files;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return !is_standard_stream(path) && fs::is_directory(path, ignored);
}

std::vector<fs::path> list_images(const fs::path& folder,
                                  const std::vector<std::string_view>& also) {
  std::vector<std::string_view> extensions{".bmp", ".jpeg", ".jpg", ".pbm",  ".pgm", ".png",
                                           ".pnm", ".ppm",  ".tif", ".tiff", ".webp"};
  extensions.insert(extensions.end(), also.begin(), also.end());
  return list_files(folder, extensions);
}

std::vector<fs::path> images_in(const fs::path& folder) {
  std::vector<fs::path> images = list_images(folder);
  if (images.empty()) throw_file_error(folder, "the folder holds no images");
  return images;
}

}  // namespace damascene::detail
