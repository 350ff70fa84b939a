// libFuzzer calls this entry point when scripts/fuzz runs.
#include <sys/mman.h>
#include <unistd.h>

#include <fmt/format.h>

#include "cli/output/record.hpp"
#include "filesystem/file_bytes.hpp"
#include "io/georeference.hpp"
#include "tests/fuzz/readers.hpp"

namespace damascene::test {
namespace {

/// Whatever a record holds, an entry that is added to it must be found by the next run.
void add_to_record(std::string_view bytes) {
  const std::filesystem::path folder =
      std::filesystem::absolute(fmt::format("record-{}", getpid()));
  detail::write_file(folder / cli::record_name, bytes);
  const cli::Entry entry{1, 2, 3, 4, 5, 6};
  cli::Record record(folder);
  record.entries_of(folder / "a");
  record.add({{folder / "a", entry}});
  record.note_content(folder / "a", cli::FileState(folder), entry.content);
  record.close();
  if (std::ranges::count(cli::Record(folder).entries_of(folder / "a"), entry) != 1) std::abort();
}

void read_world_file(const std::filesystem::path& path) {
  try {
    detail::read_world_file(path);
  } catch (const FileError&) {
    return;
  }
}

}  // namespace
}  // namespace damascene::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const int file = memfd_create("input", 0);
  if (write(file, bytes, size) < 0) std::abort();
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  damascene::test::count_readers_that_take(path);
  damascene::test::read_world_file(path);
  damascene::test::add_to_record({reinterpret_cast<const char*>(bytes), size});
  close(file);
  return 0;
}
