#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <regex>
#include <sstream>

#include "filesystem/file_bytes.hpp"
#include "io/georeference.hpp"

namespace damascene::detail {
namespace {

std::vector<std::string> words_in(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

/// The numbers stand on a line each, or else are all that the file holds. A number with blanks
/// between its digits would otherwise pass for several.
std::vector<std::string> six_numbers_in(std::string text) {
  if (std::vector<std::string> all = words_in(text); all.size() == 6) return all;
  std::ranges::replace(text, '\r', '\n');
  std::istringstream lines(text);
  std::vector<std::string> numbers;
  for (std::string line; numbers.size() < 6 && std::getline(lines >> std::ws, line);) {
    const std::vector<std::string> words = words_in(line);
    if (words.size() != 1) return {};
    numbers.push_back(words.front());
  }
  return numbers;
}

/// 500,000 is read as 500 only if another number shows that the comma is the decimal sign.
bool has_doubtful_commas(const std::vector<std::string>& numbers) {
  const std::regex thousands("[-+]?[1-9][0-9]{0,2},[0-9]{3}");
  bool has_group = false, has_decimal_comma = false;
  for (const std::string& number : numbers) {
    const bool may_be_group = number.size() <= 8 && std::regex_match(number, thousands);
    (may_be_group ? has_group : has_decimal_comma) |= number.find(',') != std::string::npos;
  }
  return has_group && !has_decimal_comma;
}

}  // namespace

std::string sidecar_text(const std::filesystem::path& path) {
  constexpr Index longest = 64 << 10;
  const FileSource source(path);
  if (source.size() > longest) source.fail("a world file or a .prj may have at most 64 KiB");
  std::string text = source.read(0, longest);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  // DOS ended its texts with this character.
  return text.erase(text.find_last_not_of(" \t\r\n\x1a") + 1);
}

std::array<double, 6> read_world_file(const std::filesystem::path& path) {
  std::vector<std::string> numbers = six_numbers_in(sidecar_text(path));
  bool is_plain = numbers.size() == 6 && !has_doubtful_commas(numbers);
  std::array<double, 6> t{};
  for (std::size_t i = 0; is_plain && i < t.size(); ++i) {
    std::string& number = numbers[i];
    std::ranges::replace(number, ',', '.');
    double& value = t[std::array{1, 4, 2, 5, 0, 3}[i]];
    const char* end = number.data() + number.size();
    const auto parsed = std::from_chars(&number[number[0] == '+' ? 1 : 0], end, value);
    is_plain = parsed.ec == std::errc() && parsed.ptr == end && std::isfinite(value);
  }
  if (!is_plain) {
    throw_file_error(
        path, "a world file must hold six numbers, as plain text and without groups of digits");
  }
  if (t[1] * t[5] == t[2] * t[4]) throw_file_error(path, "the world file gives the pixels no area");
  t[0] -= (t[1] + t[2]) / 2;
  t[3] -= (t[4] + t[5]) / 2;
  return t;
}

}  // namespace damascene::detail
