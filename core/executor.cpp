#include "core/executor.hpp"

#include <fmt/format.h>

#include "core/portable.hpp"

namespace damascene::detail {

std::string megabytes_text(std::size_t bytes) {
  return fmt::format("{} MB", divide_up(bytes, 1000000));
}

void Executor::check_budget(std::size_t bytes) {
  const bool is_made_to_fail = calls_until_failure_ >= 0 && calls_until_failure_-- == 0;
  if (!is_made_to_fail && bytes <= budget_ - used_bytes_) return;
  throw OutOfMemory(fmt::format(
      "allocating {} bytes, beside {} in use, would break the memory budget of {}. Raise it.",
      bytes, used_bytes_, megabytes_text(min(budget_, capacity()))));
}

}  // namespace damascene::detail
