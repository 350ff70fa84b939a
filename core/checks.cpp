#include "core/checks.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace damascene::detail {

void require(bool condition, std::string_view stage, std::string_view cause) {
  if (!condition) throw InvalidArgument(fmt::format("{}: {}", stage, cause));
}

void require_range(std::string_view stage, std::string_view name, double value, double lowest,
                   double highest) {
  if (value >= lowest && value <= highest) return;
  throw InvalidArgument(
      fmt::format("{}: {} is {}, but must be from {} to {}", stage, name, value, lowest, highest));
}

std::size_t require_choice(std::string_view what, std::string_view name,
                           std::span<const std::string> choices) {
  for (std::size_t place = 0; place < choices.size(); ++place) {
    if (choices[place] == name) return place;
  }
  throw InvalidArgument(
      fmt::format("{} must be one of {}, but is '{}'", what, fmt::join(choices, ", "), name));
}

void require_shape(std::string_view stage, std::string_view name, std::span<const Index> shape,
                   std::span<const Index> expected) {
  if (std::equal(shape.begin(), shape.end(), expected.begin(), expected.end())) return;
  throw InvalidArgument(fmt::format("{}: {} has the shape {}, but {} is needed", stage, name,
                                    fmt::join(shape, "x"), fmt::join(expected, "x")));
}

void require_memory(const Context& context, std::string_view stage, std::string_view name,
                    const void* data, Memory memory, std::span<const Index> shape) {
  if (data == nullptr || *std::min_element(shape.begin(), shape.end()) < 1) {
    throw InvalidArgument(
        fmt::format("{}: {} is empty (its shape is {})", stage, name, fmt::join(shape, "x")));
  }
  if (memory != context.memory()) {
    const auto word = [](Memory space) { return space == Memory::host ? "host" : "device"; };
    throw InvalidArgument(
        fmt::format("{}: {} lies in {} memory, but the context works in {} memory", stage, name,
                    word(memory), word(context.memory())));
  }
}

void require_host_memory(std::string_view stage, std::string_view name, const void* data,
                         Memory memory) {
  if (data == nullptr || memory != Memory::host)
    throw InvalidArgument(fmt::format("{}: {} must lie in host memory", stage, name));
}

}  // namespace damascene::detail
