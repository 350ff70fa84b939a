#pragma once
#include <bit>
#include <filesystem>
#include <memory>
#include <string>

#include <damascene/view.hpp>

namespace damascene::detail {

/// A `FileSource` reads parts of a file, so that a header can be judged before the pixels take any
/// memory. A pipe is read whole. Copies share the file.
class FileSource {
 public:
  /// @throws FileError if the file is missing, unreadable or empty.
  explicit FileSource(const std::filesystem::path& path);
  /// Stands for bytes that were found inside the file at `path`.
  FileSource(std::filesystem::path path, std::string bytes);

  const std::filesystem::path& path() const { return path_; }
  Index size() const { return size_; }
  /// Returns whether other readers can open the path too, which they cannot for a pipe.
  bool can_be_reopened() const { return descriptor_ != nullptr; }

  /// Returns the file's first bytes, which are all of a small file's.
  std::string_view head() const { return *head_; }
  /// Returns fewer bytes than `count` where the file ends first.
  std::string read(Index offset, Index count) const;
  /// Reads an unsigned number of up to 8 bytes. @throws FileError if the file ends first.
  Index number(Index offset, Index bytes, std::endian order) const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::string read_from_disk(Index offset, Index count) const;

  std::filesystem::path path_;
  std::shared_ptr<const int> descriptor_;
  std::shared_ptr<const std::string> head_;
  Index size_ = 0;
};

}  // namespace damascene::detail
