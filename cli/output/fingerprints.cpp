#include "fingerprints.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <sys/stat.h>

#include <fmt/format.h>

#include "io/file_source.hpp"

namespace damascene::cli {

Digest digest_of(std::string_view bytes, Digest earlier) {
  if (bytes.empty()) return earlier;
  const auto* first = reinterpret_cast<const std::uint8_t*>(bytes.data());
  return Digest{crc32_gzip_refl(earlier >> 32, first, bytes.size())} << 32 |
         isal_adler32(earlier & UINT32_MAX, first, bytes.size());
}

Digest combined(Digest earlier, Digest next) {
  return digest_of(fmt::format(" {:016x}", next), earlier);
}

Digest digest_of_file(const std::filesystem::path& path) {
  constexpr Index block = 256 << 10;
  const detail::FileSource source(path);
  Digest digest = digest_of(source.head());
  for (Index done = std::ssize(source.head()); done < source.size(); done += block)
    digest = digest_of(source.read(done, block), digest);
  return digest;
}

FileState::FileState(const std::filesystem::path& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return;
  // A link that leads nowhere keeps its own status.
  if (struct stat target{}; S_ISLNK(status.st_mode) && stat(path.c_str(), &target) == 0)
    status = target;
  kind = S_ISREG(status.st_mode) ? Kind::regular : Kind::other;
  size = status.st_size;
  inode = {status.st_dev, status.st_ino};
  // The device's number differs between the machines that share a folder.
  stamp =
      digest_of(fmt::format("{} {} {}.{} {}.{}", status.st_ino, size, status.st_mtim.tv_sec,
                            status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
  is_settled = status.st_ctim.tv_nsec != 0 || std::time(nullptr) > status.st_ctim.tv_sec + 2;
}

}  // namespace damascene::cli
