// These tell whether a file is the one that it was. They guard against mishaps, not forgers.
#pragma once
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>

namespace damascene::cli {

/// A `Digest` is a CRC-32 and an Adler-32 of the same bytes.
using Digest = std::uint64_t;
inline constexpr Digest empty_digest = 1;

/// Returns the digest of the bytes behind `earlier`, followed by these.
Digest digest_of(std::string_view bytes, Digest earlier = empty_digest);
Digest combined(Digest earlier, Digest next);
/// @throws FileError if the file cannot be read.
Digest digest_of_file(const std::filesystem::path& path);

/// A `FileState` is what is known of a file without reading it. Links are followed.
struct FileState {
  enum class Kind { absent, regular, other };

  explicit FileState(const std::filesystem::path& path);

  Kind kind = Kind::absent;
  std::uint64_t size = 0;
  std::pair<std::uint64_t, std::uint64_t> inode;  ///< The device comes first.
  /// The stamp changes with every write, even one whose time is then set back.
  Digest stamp = 0;
  /// Some file systems count whole seconds, within which another write would not show.
  bool is_settled = true;
};

}  // namespace damascene::cli
