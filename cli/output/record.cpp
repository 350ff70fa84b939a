#include "record.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "filesystem/file_bytes.hpp"

namespace damascene::cli {
namespace {

constexpr std::size_t field_length = 17;  // A field is a blank and 16 digits.

/// A line begins with its break, so that it never continues one that a kill has cut off.
std::string line_of(char kind, std::initializer_list<Digest> fields) {
  return fmt::format("\n{} {:016x}", kind, fmt::join(fields, " "));
}

std::string line_of(Digest file, const Entry& entry) {
  return line_of('W', {file, entry.content, entry.input_path, entry.input_content, entry.method,
                       entry.options, entry.basis});
}

void add_last(std::vector<Entry>& entries, const Entry& entry) {
  std::erase(entries, entry);
  entries.push_back(entry);
}

[[noreturn]] void fail_to_write(const std::filesystem::path& path) {
  detail::throw_file_error(path, "cannot be written: " + std::generic_category().message(errno));
}

}  // namespace

/// A `Lock` opens the file if need be, and keeps other processes from it. A file system without
/// locks still appends each write whole.
class Record::Lock {
 public:
  explicit Lock(Record& record) : record_(record) {
    const std::filesystem::path& path = record.path_;
    while (true) {
      if (record.descriptor_ < 0) open_file(path);
      while (flock(record.descriptor_, LOCK_EX) != 0 && errno == EINTR) continue;
      // Another process may have put a shorter file in its place.
      if (FileState(path).inode.second == record.inode_opened_) return;
      ::close(std::exchange(record.descriptor_, -1));
    }
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { flock(record_.descriptor_, LOCK_UN); }

 private:
  void open_file(const std::filesystem::path& path) {
    int& descriptor = record_.descriptor_;
    descriptor =
        open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
    struct stat status {};
    if (descriptor < 0 || fstat(descriptor, &status) != 0) fail_to_write(path);
    record_.inode_opened_ = status.st_ino;
  }

  Record& record_;
};

Record::Record(std::filesystem::path folder)
    : folder_(std::move(folder)), path_(folder_ / record_name) {
  // Users who share a folder may be unable to write to each other's files, and a link would lead to
  // the record of another folder.
  std::error_code ignored;
  if ((access(path_.c_str(), W_OK) != 0 && errno == EACCES) || is_symlink(path_, ignored))
    path_ += fmt::format("-{}", geteuid());
}

Record::~Record() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Digest Record::key_of(const std::filesystem::path& path) const {
  return digest_of((path.is_absolute() ? path.lexically_relative(folder_) : path).native());
}

void Record::take_line(std::string_view line) {
  std::array<Digest, 7> fields{};
  const std::size_t count = line.starts_with('W') ? 7 : line.starts_with('S') ? 3 : 0;
  if (count == 0 || line.size() != 1 + count * field_length) return;
  for (std::size_t i = 0; i < count; ++i) {
    const char* end = line.data() + 1 + (i + 1) * field_length;
    if (std::from_chars(end - field_length + 1, end, fields[i], 16).ptr != end) return;
  }
  File& file = files_[fields[0]];
  if (count == 7) {
    add_last(file.entries, {fields[1], fields[2], fields[3], fields[4], fields[5], fields[6]});
  } else {
    file.stamp = fields[1];
    file.content = fields[2];
  }
}

void Record::read_on() {
  if (const std::filesystem::path shared = folder_ / record_name;
      !inode_read_ && shared != path_ && FileState(shared).kind == FileState::Kind::regular) {
    std::ifstream lines(shared, std::ios::binary);
    for (std::string line; std::getline(lines, line);) take_line(line);
  }
  const FileState state(path_);
  if (std::exchange(inode_read_, state.inode.second) != state.inode.second ||
      state.size < bytes_read_)
    bytes_read_ = lines_read_ = 0;
  if (state.kind != FileState::Kind::regular) return;
  std::ifstream lines(path_, std::ios::binary);
  lines.seekg(static_cast<std::streamoff>(bytes_read_));
  for (std::string line; std::getline(lines, line);) {
    take_line(line);
    // The last line may still be growing, so it is read again.
    if (lines.eof()) break;
    bytes_read_ += line.size() + 1;
    ++lines_read_;
  }
}

std::vector<Entry> Record::entries_of(const std::filesystem::path& path) {
  const Digest key = key_of(path);
  const std::lock_guard lock(mutex_);
  if (!inode_read_) read_on();
  const auto found = files_.find(key);
  return found == files_.end() ? std::vector<Entry>() : found->second.entries;
}

void Record::refresh() {
  const std::lock_guard lock(mutex_);
  read_on();
}

Digest Record::content_of(const std::filesystem::path& path, const FileState& state,
                          std::optional<Digest> known) {
  if (state.size == 0) return empty_digest;
  {
    const Digest key = key_of(path);
    const std::lock_guard lock(mutex_);
    const auto found = files_.find(key);
    if (found != files_.end() && found->second.stamp == state.stamp) return found->second.content;
  }
  const Digest content = known ? *known : digest_of_file(path);
  note_content(path, state, content);
  return content;
}

void Record::note_content(const std::filesystem::path& path, const FileState& state,
                          Digest content) {
  const Digest key = key_of(path), stamp = state.is_settled ? state.stamp : 0;
  const std::string line = line_of('S', {key, stamp, content});
  const std::lock_guard lock(mutex_);
  File& file = files_[key];
  file.stamp = stamp;
  file.content = content;
  notes_ += line;
}

void Record::append(std::string_view lines) {
  while (!lines.empty()) {
    const ssize_t count = write(descriptor_, lines.data(), lines.size());
    if (count < 0 && errno != EINTR) fail_to_write(path_);
    lines.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void Record::add(const Entries& entries, const std::function<void()>& then) {
  std::string lines;
  std::vector<Digest> keys;
  for (const auto& [file, entry] : entries)
    lines += line_of(keys.emplace_back(key_of(file)), entry);
  const std::lock_guard lock(mutex_);
  const Lock alone(*this);
  append(std::exchange(notes_, {}) + lines);
  for (std::size_t i = 0; i < keys.size(); ++i)
    add_last(files_[keys[i]].entries, entries[i].second);
  if (then) then();
}

std::string Record::current_lines() const {
  std::string lines;
  for (const auto& [key, file] : files_) {
    for (const Entry& entry : file.entries) {
      // The last entry's file may be about to appear.
      if (entry.content == file.content || &entry == &file.entries.back())
        lines += line_of(key, entry);
    }
    if (file.stamp != 0) lines += line_of('S', {key, file.stamp, file.content});
  }
  return lines;
}

void Record::close() {
  const std::lock_guard lock(mutex_);
  if (notes_.empty() || FileState(path_).kind != FileState::Kind::regular) return;
  const Lock alone(*this);
  append(std::exchange(notes_, {}));
  if (!inode_read_) return;
  read_on();
  constexpr std::size_t lines_for_each_file = 5;
  if (lines_read_ > lines_for_each_file * files_.size() + 100)
    detail::write_file(path_, current_lines());
}

}  // namespace damascene::cli
