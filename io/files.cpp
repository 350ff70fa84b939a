#include "io/files.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <random>
#include <sstream>

#include <fmt/format.h>

namespace damascene::detail {

namespace fs = std::filesystem;

void throw_file_error(const fs::path& path, std::string_view cause) {
  throw FileError(fmt::format("{}: {}", path.string(), cause));
}

std::string read_file(const fs::path& path) {
  errno = 0;
  const std::ifstream file(path, std::ios::binary);
  std::ostringstream content;
  if (file && content << file.rdbuf()) return std::move(content).str();
  if (errno == 0) throw_file_error(path, "the file is empty");
  throw_file_error(path, "cannot be read: " + std::generic_category().message(errno));
}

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

void write_by_rename(const fs::path& path, const std::function<bool(const fs::path&)>& write) {
  const fs::path partial =
      path.parent_path() /
      fmt::format(".partial-{:08x}{}", std::random_device()(), path.extension().string());
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (!error) {
    errno = 0;
    if (write(partial)) {
      fs::rename(partial, path, error);
    } else {
      error.assign(errno != 0 ? errno : EIO, std::generic_category());
    }
  }
  if (!error) return;
  std::error_code ignored;
  fs::remove(partial, ignored);
  throw_file_error(path, "cannot be written: " + error.message());
}

void write_file(const fs::path& path, std::string_view bytes) {
  write_by_rename(path, [&](const fs::path& partial) {
    std::ofstream file(partial, std::ios::binary);
    file << bytes;
    file.close();
    return !file.fail();
  });
}

}  // namespace damascene::detail
