#include "filesystem/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <map>
#include <random>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "filesystem/file_bytes.hpp"

namespace damascene::detail {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view partial_mark = ".partial-";

struct Gathering {
  PendingFiles files;
  std::optional<RunningChecksum> of_empty_file;
};
thread_local Gathering* gathered = nullptr;

/// Returns how the names of `path`'s temporary files begin. The prefix holds a hash, because the
/// file's own name may already have the greatest length allowed.
std::string partial_prefix(const fs::path& path) {
  return fmt::format("{}{:016x}-", partial_mark, fs::hash_value(path.filename()));
}

/// The process's number tells whether the file is still being written.
std::string partial_name(const fs::path& path) {
  static std::atomic<unsigned> serial = std::random_device()();
  return fmt::format("{}{}-{:08x}", partial_prefix(path), getpid(), serial++);
}

/// Returns the file that is to be replaced, or nothing if `path` is a stream.
fs::path place_of(const fs::path& path) {
  if (is_standard_stream(path)) return {};
  if (gathered != nullptr) return path;
  std::error_code error;
  if (fs::is_other(path, error)) return {};
  if (!fs::is_symlink(path, error)) return path;
  // /dev/stdout leads to whatever file the shell has opened, which must stay that file.
  const fs::path folder = path.parent_path();
  if (folder == "/dev" || folder.filename() == "fd") return {};
  const fs::path target = fs::canonical(path, error);
  return error ? path : target;
}

void remove_outdated(const fs::path& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT)
    throw_file_error(path, "cannot be removed: " + std::generic_category().message(errno));
}

}  // namespace

PendingFile::PendingFile(fs::path path, Filled how)
    : path_(std::move(path)), place_(place_of(path_)) {
  if (place_.empty() && how == Filled::by_appending) {
    open_stream();
    return;
  }
  if (gathered != nullptr && how == Filled::by_appending) checksum_ = gathered->of_empty_file;
  const fs::path folder = place_.empty() ? fs::temp_directory_path() : place_.parent_path();
  struct stat old {};
  if (stat(place_.c_str(), &old) != 0 && errno == ENAMETOOLONG) fail();
  if (S_ISREG(old.st_mode)) mode_ = static_cast<int>(old.st_mode & ACCESSPERMS);
  temporary_ = folder / partial_name(path_);
  const auto create = [&] {
    const bool is_private = place_.empty() || mode_ >= 0;
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                       is_private ? S_IRUSR | S_IWUSR : DEFFILEMODE);
  };
  create();
  if (std::error_code ignored; descriptor_ < 0 && errno == ENOENT) {
    fs::create_directories(folder, ignored);
    create();
  }
  if (descriptor_ < 0) fail();
  if (mode_ < 0) return;
  // Only root can give a file away, but a member can keep its group. No other gets its rights.
  if (fchown(descriptor_, old.st_uid, old.st_gid) != 0 && fchown(descriptor_, -1, old.st_gid) != 0)
    mode_ &= ~S_IRWXG | (mode_ & S_IRWXO) << 3;
}

PendingFile::PendingFile(PendingFile&& other) noexcept {
  *this = std::move(other);
}

PendingFile& PendingFile::operator=(PendingFile&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(place_, other.place_);
  std::swap(temporary_, other.temporary_);
  std::swap(descriptor_, other.descriptor_);
  std::swap(mode_, other.mode_);
  std::swap(checksum_, other.checksum_);
  return *this;
}

PendingFile::~PendingFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void PendingFile::append(std::string_view bytes) {
  if (checksum_) checksum_->value = checksum_->extend(bytes, checksum_->value);
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail();
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void PendingFile::inherit_permissions() {
  constexpr const char* access_list = "system.posix_acl_access";
  std::string list(std::max<ssize_t>(getxattr(place_.c_str(), access_list, nullptr, 0), 0), '\0');
  // A file system without permissions refuses these calls, and has none to lose.
  if (!list.empty() && getxattr(place_.c_str(), access_list, list.data(), list.size()) > 0)
    fsetxattr(descriptor_, access_list, list.data(), list.size(), 0);
  fchmod(descriptor_, mode_);
}

void PendingFile::close() {
  if (descriptor_ < 0) return;
  if (mode_ >= 0) inherit_permissions();
  if (::close(std::exchange(descriptor_, -1)) != 0) fail();
}

void PendingFile::open_stream() {
  std::fflush(stdout);
  descriptor_ = is_standard_stream(path_) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                          : open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor_ < 0) fail();
}

void PendingFile::copy_to_stream() {
  std::ifstream file(temporary_, std::ios::binary);
  // A reader that leaves ends this process, which would leave the file behind.
  unlink(temporary_.c_str());
  open_stream();
  std::string block(1 << 20, '\0');
  while (const std::streamsize count = file.read(block.data(), std::ssize(block)).gcount())
    append(std::string_view(block).substr(0, count));
  if (!file.eof()) fail();
  close();
}

void PendingFile::publish() {
  close();
  if (place_.empty()) {
    if (!temporary_.empty()) copy_to_stream();
  } else if (rename(temporary_.c_str(), place_.c_str()) != 0) {
    fail();
  }
  temporary_.clear();
}

void PendingFile::fail() const {
  const std::string cause = std::generic_category().message(errno != 0 ? errno : EIO);
  throw_file_error(is_standard_stream(path_) ? "stdout" : path_, "cannot be written: " + cause);
}

void PendingFiles::publish() {
  for (const fs::path& path : discarded) remove_outdated(path);
  for (PendingFile& file : written) file.publish();
}

void PendingFiles::publish_as_one() {
  for (std::size_t i = written.size(); i-- > 1;) discarded.push_back(written[i].path());
  publish();
}

PendingFiles gather_files(const std::function<void()>& write,
                          std::optional<RunningChecksum> of_empty_file) {
  struct Scope {
    Gathering* outer;
    ~Scope() { gathered = outer; }
  };
  Gathering own{{}, of_empty_file};
  const Scope scope{std::exchange(gathered, &own)};
  write();
  return std::move(own.files);
}

void publish(PendingFile file) {
  if (gathered == nullptr) return file.publish();
  file.close();
  gathered->files.written.push_back(std::move(file));
}

void discard(const fs::path& path) {
  // Removing locks the whole folder, even where there is nothing to remove.
  if (access(path.c_str(), F_OK) != 0) return;
  if (gathered == nullptr) return remove_outdated(path);
  gathered->files.discarded.push_back(path);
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
    const std::size_t length = wanted.begin()->size();
    std::error_code ignored;
    for (const fs::path& file : fs::directory_iterator(folder / ".", ignored)) {
      const std::string name = file.filename();
      if (!wanted.contains(name.substr(0, length))) continue;
      // In a container each run may get the same number.
      const pid_t writer = std::atoi(&name[length]);
      if (writer <= 0 || writer == getpid() || (kill(writer, 0) != 0 && errno == ESRCH))
        fs::remove(file, ignored);
    }
  }
}

}  // namespace damascene::detail
