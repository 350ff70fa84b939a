#include "core/file_bytes.hpp"

#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iostream>
#include <map>
#include <random>
#include <set>
#include <sstream>

#include <fmt/format.h>

namespace damascene::detail {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view partial_mark = ".partial-";

/// Returns how the names of `path`'s temporary files begin. The prefix holds a hash, because the
/// file's own name may already have the greatest length allowed.
std::string partial_prefix(const fs::path& path) {
  return fmt::format("{}{:016x}-", partial_mark, fs::hash_value(path.filename()));
}

void write_to_stdout(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() ||
      std::fflush(stdout) != 0)
    throw_file_error("stdout", "cannot be written: " + std::generic_category().message(errno));
}

}  // namespace

void throw_file_error(const fs::path& path, std::string_view cause) {
  throw FileError(fmt::format("{}: {}", path.string(), cause));
}

std::string read_file(const fs::path& path) {
  errno = 0;
  std::ifstream file;
  if (!is_standard_stream(path)) file.open(path, std::ios::binary);
  const std::istream& source = is_standard_stream(path) ? std::cin : file;
  std::ostringstream content;
  if (source && content << source.rdbuf()) return std::move(content).str();
  if (errno == 0) throw_file_error(path, "the file is empty");
  throw_file_error(path, "cannot be read: " + std::generic_category().message(errno));
}

void write_by_rename(const fs::path& path, const std::function<bool(const fs::path&)>& write,
                     std::string_view extension) {
  const bool to_stdout = is_standard_stream(path);
  const fs::path folder = to_stdout ? fs::temp_directory_path() : path.parent_path();
  const fs::path partial =
      folder / fmt::format("{}{:08x}{}", partial_prefix(path), std::random_device()(),
                           to_stdout ? extension : path.extension().string());
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  std::error_code ignored;
  try {
    errno = 0;
    if (!error && !write(partial)) error.assign(errno != 0 ? errno : EIO, std::generic_category());
  } catch (const FileError&) {
    fs::remove(partial, ignored);
    throw;
  }
  if (!error && !to_stdout) {
    fs::rename(partial, path, error);
    if (!error) return;
  }
  const std::string bytes = error ? "" : read_file(partial);
  fs::remove(partial, ignored);
  if (error) throw_file_error(path, "cannot be written: " + error.message());
  write_to_stdout(bytes);
}

void write_file(const fs::path& path, std::string_view bytes) {
  if (is_standard_stream(path)) return write_to_stdout(bytes);
  write_by_rename(path, [&](const fs::path& partial) {
    std::ofstream file(partial, std::ios::binary);
    file << bytes;
    file.close();
    return !file.fail();
  });
}

void require_writable(const fs::path& folder) {
  std::error_code error;
  fs::path existing = fs::absolute(folder / ".", error);
  while (!fs::exists(fs::symlink_status(existing, error)) && existing.has_relative_path())
    existing = existing.parent_path();
  std::string probe = existing / fmt::format("{}XXXXXX", partial_mark);
  const int descriptor = mkstemp(probe.data());
  if (descriptor < 0)
    throw_file_error(folder, "cannot be written: " + std::generic_category().message(errno));
  close(descriptor);
  fs::remove(probe, error);
}

void remove_partial_files(const std::vector<fs::path>& paths) {
  std::map<fs::path, std::set<std::string>> prefixes;
  for (const fs::path& path : paths) prefixes[path.parent_path()].insert(partial_prefix(path));
  for (const auto& [folder, wanted] : prefixes) {
    std::error_code ignored;
    for (const fs::path& file : fs::directory_iterator(folder / ".", ignored)) {
      if (wanted.contains(file.filename().string().substr(0, wanted.begin()->size())))
        fs::remove(file, ignored);
    }
  }
}

}  // namespace damascene::detail
