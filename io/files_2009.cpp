#include "io/files.hpp"
#include "io/map_files.hpp"

namespace damascene::detail {

void write_pb(const std::filesystem::path& path, View<const float, 2> map) {
  std::string bytes;
  for (const Index field : {map.shape(1), map.shape(0)})
    append_bytes(bytes, static_cast<std::int32_t>(field));
  for (Index y = 0; y < map.shape(0); ++y) {
    for (Index x = 0; x < map.shape(1); ++x) append_bytes(bytes, map(y, x));
  }
  write_file(path, bytes);
}

void write_ary(const std::filesystem::path& path, View<const float, 3> oriented) {
  std::string bytes;
  for (const Index field : {Index{3}, oriented.shape(0), oriented.shape(2), oriented.shape(1)}) {
    append_bytes(bytes, static_cast<std::int32_t>(field));
  }
  for (const int orientation : {3, 2, 1, 0, 7, 6, 5, 4}) {
    for (Index x = 0; x < oriented.shape(2); ++x) {
      for (Index y = 0; y < oriented.shape(1); ++y)
        append_bytes(bytes, oriented(orientation, y, x));
    }
  }
  write_file(path, bytes);
}

}  // namespace damascene::detail
