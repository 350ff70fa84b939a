#include "io/file_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <future>
#include <mutex>

#include <fmt/format.h>

#include "filesystem/file_bytes.hpp"

namespace damascene::detail {

namespace fs = std::filesystem;

struct FileSource::Whole {
  std::mutex mutex;
  std::shared_ptr<const std::string> bytes;
};

FileSource::FileSource(fs::path path, std::string bytes)
    : path_(std::move(path)),
      head_(std::make_shared<std::string>(std::move(bytes))),
      size_(std::ssize(*head_)) {
  static std::atomic<Index> count = 0;
  identity_ = std::to_string(++count);
}

FileSource::FileSource(const fs::path& path, Sidecars sidecars)
    : path_(path), whole_(std::make_shared<Whole>()), sidecars_(sidecars) {
  constexpr Index head_bytes = 16 << 10;
  struct stat status {};
  const bool is_plain_file = !is_standard_stream(path) && stat(path.c_str(), &status) == 0 &&
                             S_ISREG(status.st_mode) && status.st_size > 0;
  const int opened = is_plain_file ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
  if (opened < 0) {
    // This reads a pipe, or else says what is wrong.
    *this = FileSource(path, read_file(path));
    return;
  }
  descriptor_.reset(new int(opened), [](const int* descriptor) {
    close(*descriptor);
    delete descriptor;
  });
  size_ = status.st_size;
  identity_ = fmt::format("{} {} {} {} {}.{}", path.string(), status.st_dev, status.st_ino, size_,
                          status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  head_ = std::make_shared<std::string>();
  head_ = std::make_shared<std::string>(read(0, head_bytes));
}

Index FileSource::read_into(void* bytes, Index offset, Index count) const {
  if (offset < 0 || offset >= size_ || count <= 0) return 0;
  count = std::min(count, size_ - offset);
  if (offset + count <= std::ssize(*head_)) {
    std::memcpy(bytes, head_->data() + offset, count);
    return count;
  }
  for (Index done = 0; done < count;) {
    const ssize_t got =
        pread(*descriptor_, static_cast<char*>(bytes) + done, count - done, offset + done);
    if (got == 0) fail("the file was cut off while it was being read");
    if (got < 0 && errno != EINTR)
      fail("cannot be read: " + std::generic_category().message(errno));
    done += std::max<ssize_t>(got, 0);
  }
  return count;
}

std::string FileSource::read(Index offset, Index count) const {
  std::string bytes(offset < 0 ? 0 : std::max<Index>(std::min(count, size_ - offset), 0), '\0');
  read_into(bytes.data(), offset, std::ssize(bytes));
  return bytes;
}

std::shared_ptr<const std::string> FileSource::whole() const {
  if (std::ssize(*head_) == size_) return head_;
  const std::lock_guard lock(whole_->mutex);
  if (!whole_->bytes) whole_->bytes = std::make_shared<std::string>(read(0, size_));
  return whole_->bytes;
}

std::shared_ptr<const std::string> FileSource::whole_if_read() const {
  if (std::ssize(*head_) == size_) return head_;
  const std::lock_guard lock(whole_->mutex);
  return whole_->bytes;
}

std::string FileSource::version() const {
  // A file's time has steps of some milliseconds, within which a small one may be written twice.
  constexpr Index hashed_bytes = 64 << 10;
  if (!can_be_reopened()) return identity_;
  const std::hash<std::string> hash;
  return fmt::format("{} {} {}", identity_, hash(read(0, hashed_bytes)),
                     hash(read(size_ - hashed_bytes, hashed_bytes)));
}

std::shared_ptr<const void> FileSource::recall(
    const std::string& key, const std::function<std::shared_ptr<const void>()>& compute) const {
  using Result = std::shared_ptr<const void>;
  struct Entry {
    std::string key;
    pid_t process;  ///< A forked child must not wait for a thread that it lacks.
    std::shared_future<Result> result;
  };
  constexpr std::size_t capacity = 16;
  static std::mutex mutex;
  static std::deque<Entry> entries;

  std::packaged_task<Result()> task(compute);
  Entry entry{version() + '\n' + key, getpid()};
  const auto is_same = [&](const Entry& other) {
    return other.key == entry.key && other.process == entry.process;
  };
  std::unique_lock lock(mutex);
  const auto found = std::ranges::find_if(entries, is_same);
  const bool is_new = found == entries.end();
  entry.result = is_new ? task.get_future().share() : found->result;
  if (!is_new) entries.erase(found);
  entries.push_front(entry);
  if (entries.size() > capacity) entries.pop_back();
  lock.unlock();
  if (is_new) task();
  try {
    return entry.result.get();
  } catch (const FileError& error) {
    throw FileError(error.what());
  } catch (...) {
    // A lack of memory or Ctrl-C says nothing of the file.
    lock.lock();
    std::erase_if(entries, is_same);
    throw;
  }
}

void FileSource::fail(std::string_view cause) const {
  throw_file_error(path_, cause);
}

}  // namespace damascene::detail
