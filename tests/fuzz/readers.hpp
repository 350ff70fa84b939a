#pragma once
#include <damascene/model.hpp>

#include "detector/models.hpp"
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
  // Nearly every change spoils the checksum of format 3, which would hide the checks behind it.
  const auto load_unverified = [](const std::filesystem::path& file) {
    detail::parse_model(detail::read_model_file(file), file, detail::Checksum::trust);
  };
  const int as_model = takes(load_model) == 1 ? 1 : takes(load_unverified);
  return takes(read_npy) + takes([](const std::filesystem::path& file) { detail::read_pb(file); }) +
         as_model + takes([](const std::filesystem::path& file) {
           detail::read_photo(detail::FileSource(file), {.page = 1, .max_pixels = 10000});
         });
}

}  // namespace damascene::test
