#pragma once
#include <damascene/model.hpp>

#include "io/photo.hpp"
#include "io/read_map.hpp"

namespace damascene::test {

/// Gives a file to each reader that parses bytes itself, and returns how many took it. Anything but
/// a FileError is a fault.
inline int count_readers_that_take(const std::filesystem::path& path) {
  const auto takes = [&](const auto& read) {
    try {
      read(path);
      return 1;
    } catch (const FileError&) {
      return 0;
    }
  };
  const auto read_npy = [](const std::filesystem::path& file) {
    detail::read_npy(file, detail::NpyTypes::any_numbers);
  };
  return takes(read_npy) + takes([](const std::filesystem::path& file) { detail::read_pb(file); }) +
         takes(load_model) + takes([](const std::filesystem::path& file) {
           detail::read_photo(detail::FileSource(file), {.page = 1, .max_pixels = 10000});
         });
}

}  // namespace damascene::test
