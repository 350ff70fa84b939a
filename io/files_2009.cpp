#include <fmt/format.h>

#include "io/file_source.hpp"
#include "io/files.hpp"
#include "io/map_files.hpp"
#include "io/read_map.hpp"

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

bool has_format_of_2009(const std::filesystem::path& path) {
  const FileSource source(path);
  const std::string_view head = source.head();
  if (path.extension() == ".pgm") return head.starts_with("P5") && head.find("255") < 32;
  const std::size_t fields = path.extension() == ".ary" ? 4 : 2;
  if (head.size() < 4 * fields) return false;
  double samples = 1;
  for (std::size_t field = fields == 4 ? 1 : 0; field < fields; ++field)
    samples *= number_at<std::int32_t>(head, 4 * field);
  return 4 * (static_cast<double>(fields) + samples) == static_cast<double>(source.size());
}

MapSamples read_pb(const std::filesystem::path& path, const SizeCheck& check) {
  constexpr Index header_bytes = 8;
  const FileSource source(path);
  const Index data_bytes = source.size() - header_bytes;
  if (data_bytes < 0) throw_file_error(path, "the file is cut off within its header");
  const Index width = number_at<std::int32_t>(source.head(), 0);
  const Index height = number_at<std::int32_t>(source.head(), 4);
  if (width < 1 || height < 1 || data_bytes % 4 != 0 || width * height != data_bytes / 4) {
    throw_file_error(
        path,
        fmt::format(
            "the file is cut off or no .pb map: it claims {}x{} pixels, and has {} bytes for them",
            height, width, data_bytes));
  }
  if (check) check({height, width});
  const std::string bytes = source.read(header_bytes, data_bytes);
  MapSamples map{Array<double, 2>({height, width})};
  for (Index i = 0; i < width * height; ++i) map.samples.data()[i] = number_at<float>(bytes, 4 * i);
  return map;
}

}  // namespace damascene::detail
