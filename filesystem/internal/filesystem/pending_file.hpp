// Every file is written under a hidden name beside its place and then renamed, so that it appears
// whole or not at all.
#pragma once
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace damascene::detail {

/// A `RunningChecksum` follows the bytes of a file as they are written, which spares reading them
/// again.
struct RunningChecksum {
  std::uint64_t (*extend)(std::string_view bytes, std::uint64_t earlier);
  std::uint64_t value;
};

/// A `PendingFile` is removed unless it is published. It keeps the permissions of the file that it
/// replaces.
class PendingFile {
 public:
  /// What is appended for stdout, a pipe or a device goes there at once. What a library writes by
  /// name waits among the temporary files.
  enum class Filled { by_appending, by_name };

  /// Missing folders are made. A symbolic link is followed, except within `gather_files`.
  explicit PendingFile(std::filesystem::path path, Filled how = Filled::by_appending);
  PendingFile(PendingFile&& other) noexcept;
  PendingFile& operator=(PendingFile&& other) noexcept;
  ~PendingFile();

  const std::filesystem::path& path() const { return path_; }
  /// Libraries that take a file's name write here.
  const std::filesystem::path& temporary() const { return temporary_; }
  bool replaces_a_file() const { return mode_ >= 0; }
  /// A file has one if it is filled by appending, within a `gather_files` that was given one.
  const std::optional<RunningChecksum>& checksum() const { return checksum_; }

  void append(std::string_view bytes);
  /// Ends the writing, so that thousands of files can wait at once.
  void close();
  void publish();
  /// Throws the `FileError` for the cause in `errno`.
  [[noreturn]] void fail() const;

 private:
  void inherit_permissions();
  void open_stream();
  void copy_to_stream();

  std::filesystem::path path_;
  std::filesystem::path place_;  ///< The place is empty for a stream.
  std::filesystem::path temporary_;
  int descriptor_ = -1;
  int mode_ = -1;  ///< A new file has none to keep.
  std::optional<RunningChecksum> checksum_;
};

/// `PendingFiles` holds what some calls wrote, and the outdated files that they would remove.
struct PendingFiles {
  std::vector<PendingFile> written;
  std::vector<std::filesystem::path> discarded;

  /// Removes the outdated files, and then renames the new ones in order.
  void publish();
  /// Also removes first what will be replaced, so that old and new files never lie side by side.
  void publish_as_one();
};

/// Calls `write`, and holds back all that it publishes and discards on this thread.
PendingFiles gather_files(const std::function<void()>& write,
                          std::optional<RunningChecksum> of_empty_file = {});
/// These publish a file and remove one: at once, except within `gather_files`.
void publish(PendingFile file);
void discard(const std::filesystem::path& path);

/// Tries to write a file in `folder`, or where that would be made, and leaves nothing behind.
/// @throws FileError if it cannot.
void require_writable(const std::filesystem::path& folder);
/// Removes the hidden files that a killed process left while it wrote one of `paths`.
void remove_partial_files(const std::vector<std::filesystem::path>& paths);

}  // namespace damascene::detail
