#include "file_source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "core/file_bytes.hpp"

namespace damascene::detail {

namespace fs = std::filesystem;

FileSource::FileSource(fs::path path, std::string bytes)
    : path_(std::move(path)),
      head_(std::make_shared<std::string>(std::move(bytes))),
      size_(std::ssize(*head_)) {}

FileSource::FileSource(const fs::path& path) : path_(path) {
  constexpr Index head_bytes = 256 << 10;
  std::error_code is_no_plain_file;
  size_ = static_cast<Index>(fs::file_size(path, is_no_plain_file));
  const int opened = is_standard_stream(path) || is_no_plain_file || size_ == 0
                         ? -1
                         : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (opened < 0) {
    // This reads a pipe, or else says what is wrong.
    *this = FileSource(path, read_file(path));
    return;
  }
  descriptor_.reset(new int(opened), [](const int* descriptor) {
    close(*descriptor);
    delete descriptor;
  });
  head_ = std::make_shared<std::string>(read_from_disk(0, std::min(size_, head_bytes)));
}

std::string FileSource::read_from_disk(Index offset, Index count) const {
  std::string bytes(count, '\0');
  for (Index done = 0; done < count;) {
    const ssize_t got = pread(*descriptor_, bytes.data() + done, count - done, offset + done);
    if (got == 0) fail("the file was cut off while it was being read");
    if (got < 0 && errno != EINTR)
      fail("cannot be read: " + std::generic_category().message(errno));
    done += std::max<ssize_t>(got, 0);
  }
  return bytes;
}

std::string FileSource::read(Index offset, Index count) const {
  if (offset < 0 || offset >= size_ || count <= 0) return {};
  count = std::min(count, size_ - offset);
  return offset + count <= std::ssize(*head_) ? head_->substr(offset, count)
                                              : read_from_disk(offset, count);
}

Index FileSource::number(Index offset, Index bytes, std::endian order) const {
  std::string digits = read(offset, bytes);
  if (std::ssize(digits) < bytes) fail("the file is cut off within its header");
  if (order == std::endian::little) std::ranges::reverse(digits);
  std::uint64_t value = 0;
  for (const char digit : digits) value = value << 8 | static_cast<unsigned char>(digit);
  // No sum or product of a header's number and a size in bytes can then overflow.
  return static_cast<Index>(std::min(value, std::uint64_t{1} << 56));
}

void FileSource::fail(std::string_view cause) const {
  throw_file_error(path_, cause);
}

}  // namespace damascene::detail
