// A few bytes of JSON can take a hundred times their memory, and nesting can exhaust the stack.
#pragma once
#include <string_view>

#include <fmt/format.h>

#include <damascene/error.hpp>

namespace damascene::detail {

/// Checks the JSON of a model or a result before it is parsed. The largest model of format 2 has
/// 1.5 million values, and the largest of format 3 has 16,000 strings, lists and objects.
/// @throws InvalidArgument that names the limit.
inline void require_modest_json(std::string_view text) {
  const auto limit = [](std::size_t count, std::size_t most, const char* what) {
    if (count > most)
      throw InvalidArgument(fmt::format("its JSON is past the limit of {} {}", most, what));
  };
  limit(text.size(), 32'000'000, "bytes");
  std::size_t depth = 0, parts = 0, values = 0;
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (is_in_string) {
      if (letter == '\\') ++at;
      is_in_string = letter != '"';
      continue;
    }
    is_in_string = letter == '"';
    const bool opens = letter == '[' || letter == '{';
    if (opens) limit(++depth, 32, "levels of nesting");
    if ((letter == ']' || letter == '}') && depth > 0) --depth;
    if (opens || is_in_string) limit(++parts, 20'000, "strings, lists and objects");
    if (letter == ',') limit(++values, 2'000'000, "values");
  }
}

}  // namespace damascene::detail
