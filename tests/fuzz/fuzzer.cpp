// libFuzzer calls this entry point when scripts/fuzz runs.
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/readers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const int file = memfd_create("input", 0);
  if (write(file, bytes, size) < 0) std::abort();
  damascene::test::count_readers_that_take("/proc/self/fd/" + std::to_string(file));
  close(file);
  return 0;
}
