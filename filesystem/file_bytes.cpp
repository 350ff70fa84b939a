#include "filesystem/file_bytes.hpp"

#include <cerrno>
#include <fstream>
#include <iostream>
#include <sstream>

#include <fmt/format.h>

#include "filesystem/pending_file.hpp"

namespace damascene::detail {

namespace fs = std::filesystem;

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

void write_file(const fs::path& path, std::string_view bytes,
                const std::function<void(bool replaces_a_file)>& sidecars) {
  PendingFile file(path);
  file.append(bytes);
  file.close();
  if (sidecars) sidecars(file.replaces_a_file());
  publish(std::move(file));
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return !is_standard_stream(a) && !is_standard_stream(b) && fs::equivalent(a, b, ignored);
}

}  // namespace damascene::detail
