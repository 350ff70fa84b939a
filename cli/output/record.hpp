// A hidden file in each output folder remembers what was written below it. Its lines only ever
// state facts, and each is added before its file appears, so a kill cannot make it lie.
#pragma once
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "fingerprints.hpp"

namespace damascene::cli {

inline constexpr const char* record_name = ".damascene-record";

/// An `Entry` says that certain bytes were written to a file, and what they were made from.
struct Entry {
  Digest content = 0;
  Digest input_path = 0;  ///< The path leads from the record's folder.
  Digest input_content = 0;
  Digest method = 0;   ///< This covers the input, its companions, and how the result is computed.
  Digest options = 0;  ///< This also covers which files are written, and in which form.
  Digest basis = 0;    ///< Files that belong together share this, such as that of their labels.

  bool operator==(const Entry&) const = default;
};

/// Any thread may use a `Record`, and other processes may use its file meanwhile. It is read only
/// once somebody asks for an entry. Paths must be absolute and normal.
class Record {
 public:
  explicit Record(std::filesystem::path folder);
  Record(const Record&) = delete;
  Record& operator=(const Record&) = delete;
  ~Record();

  /// Paths are kept as digests, so a folder that is passed on reveals none, and can name none.
  Digest key_of(const std::filesystem::path& path) const;
  std::vector<Entry> entries_of(const std::filesystem::path& path);
  /// Reads what other processes have added.
  void refresh();

  /// Returns the digest of a regular file, which is read only if its stamp is new and the caller
  /// does not know it.
  Digest content_of(const std::filesystem::path& path, const FileState& state,
                    std::optional<Digest> known = {});
  void note_content(const std::filesystem::path& path, const FileState& state, Digest content);

  using Entries = std::vector<std::pair<std::filesystem::path, Entry>>;
  /// Appends the entries. No other process can add any until `then` has returned.
  /// @throws FileError if they cannot be written.
  void add(const Entries& entries, const std::function<void()>& then = {});
  /// Writes the last notes, and drops the lines about files that have since been replaced.
  void close();

 private:
  struct File {
    std::vector<Entry> entries;
    Digest stamp = 0;
    Digest content = 0;  ///< The file had this content while it had that stamp.
  };
  class Lock;

  void read_on();
  void take_line(std::string_view line);
  void append(std::string_view lines);
  std::string current_lines() const;

  std::filesystem::path folder_;
  std::filesystem::path path_;
  std::mutex mutex_;
  std::unordered_map<Digest, File> files_;
  std::string notes_;  ///< These lines only save time, so they wait for the next entries.
  std::size_t lines_read_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::optional<std::uint64_t> inode_read_;
  int descriptor_ = -1;
  std::uint64_t inode_opened_ = 0;
};

}  // namespace damascene::cli
