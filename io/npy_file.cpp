#include <fmt/format.h>

#include "core/portable.hpp"
#include "io/files.hpp"
#include "io/map_files.hpp"

namespace damascene::detail {

void write_npy(const std::filesystem::path& path, View<const float, 3> planes, bool is_stack) {
  std::string bytes("\x93NUMPY\x01\x00", 8);
  std::string header = fmt::format(
      "{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}, {}), }}",
      is_stack ? fmt::format("{}, ", planes.shape(0)) : "", planes.shape(1), planes.shape(2));
  const std::size_t before_header = bytes.size() + sizeof(std::uint16_t);
  header.resize(round_up(before_header + header.size() + 1, 64) - before_header, ' ');
  header.back() = '\n';
  append_bytes(bytes, static_cast<std::uint16_t>(header.size()));
  bytes += header;
  for (Index plane = 0; plane < planes.shape(0); ++plane) {
    for (Index y = 0; y < planes.shape(1); ++y) {
      for (Index x = 0; x < planes.shape(2); ++x) append_bytes(bytes, planes(plane, y, x));
    }
  }
  write_file(path, bytes);
}

}  // namespace damascene::detail
