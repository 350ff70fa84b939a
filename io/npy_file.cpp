#include <regex>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/portable.hpp"
#include "io/file_source.hpp"
#include "io/files.hpp"
#include "io/page_writer.hpp"
#include "io/read_map.hpp"

namespace damascene::detail {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

struct SampleType {
  Index bytes;
  double maximum;
  double (*read)(std::string_view bytes, std::size_t offset);
};

template <class T>
SampleType sample_type(double maximum) {
  return {sizeof(T), maximum, [](std::string_view bytes, std::size_t offset) {
            return static_cast<double>(number_at<T>(bytes, offset));
          }};
}

double read_half(std::string_view bytes, std::size_t offset) {
  return from_half(number_at<std::uint16_t>(bytes, offset));
}

struct NpyHeader {
  std::string type;  ///< The type is NumPy's descriptor, such as "<f4".
  bool columns_first;
  std::vector<Index> shape;
  std::size_t data_offset;
};

NpyHeader parse_header(const std::filesystem::path& path, std::string_view bytes) {
  constexpr std::size_t longest_header = 4096;
  if (bytes.size() < 12 || !bytes.starts_with(magic))
    throw_file_error(path, "the file is cut off, or is no .npy array");
  const bool is_version_1 = bytes[magic.size()] == 1;
  const std::size_t start = is_version_1 ? 10 : 12;
  const std::size_t length =
      is_version_1 ? number_at<std::uint16_t>(bytes, 8) : number_at<std::uint32_t>(bytes, 8);
  const std::string text(bytes.substr(start, min(length, longest_header)));
  const auto field = [&](const char* pattern) {
    std::smatch match;
    if (!std::regex_search(text, match, std::regex(pattern)) || start + length > bytes.size()) {
      throw_file_error(path, "the .npy header is cut off or damaged, or describes no plain array");
    }
    return match.str(1);
  };
  NpyHeader header{field("'descr': *'([<>|=]\\w+)'"),
                   field("'fortran_order': *(True|False)") == "True",
                   {},
                   start + length};
  std::istringstream sizes(field("'shape': *\\(([0-9, ]*)\\)"));
  for (Index size = 0; sizes >> size; sizes.ignore()) header.shape.push_back(size);
  return header;
}

class NpyWriter final : public PageWriter {
 public:
  NpyWriter(const MapFile& file, const Pages& pages) : PageWriter(file, pages) {
    std::string bytes(magic);
    bytes += {1, 0};  // The format's version is 1.0.
    std::string header = fmt::format(
        "{{'descr': '<{}4', 'fortran_order': False, 'shape': ({}{}, {}), }}",
        pages.are_labels ? 'i' : 'f', pages.is_stack ? fmt::format("{}, ", pages.count) : "",
        pages.size[0], pages.size[1]);
    const std::size_t before_header = bytes.size() + sizeof(std::uint16_t);
    header.resize(round_up(before_header + header.size() + 1, 64) - before_header, ' ');
    header.back() = '\n';
    append_bytes(bytes, static_cast<std::uint16_t>(header.size()));
    file_.append(bytes + header);
  }

 private:
  void write(std::string_view samples, MaskView /*mask*/) override { file_.append(samples); }
};

}  // namespace

std::unique_ptr<PageWriter> npy_writer(const MapFile& file, const Pages& pages) {
  return std::make_unique<NpyWriter>(file, pages);
}

MapSamples read_npy(const std::filesystem::path& path, NpyTypes accepted, const SizeCheck& check) {
  const FileSource source(path);
  const NpyHeader header = parse_header(path, source.head());
  const std::map<std::string, SampleType> types{{"b1", sample_type<std::uint8_t>(1)},
                                                {"u1", sample_type<std::uint8_t>(255)},
                                                {"u2", sample_type<std::uint16_t>(65535)},
                                                {"u4", sample_type<std::uint32_t>(0)},
                                                {"u8", sample_type<std::uint64_t>(0)},
                                                {"i1", sample_type<std::int8_t>(0)},
                                                {"i2", sample_type<std::int16_t>(0)},
                                                {"i4", sample_type<std::int32_t>(0)},
                                                {"i8", sample_type<std::int64_t>(0)},
                                                {"f2", {2, 1, read_half}},
                                                {"f4", sample_type<float>(1)},
                                                {"f8", sample_type<double>(1)}};
  const auto found = types.find(header.type.substr(1));
  const bool is_map = accepted == NpyTypes::strengths;
  if (found == types.end() || (is_map && found->second.maximum == 0)) {
    throw_file_error(path, fmt::format("the array has the type {}; {}", header.type,
                                       is_map ? "a map is float, uint8, uint16 or bool"
                                              : "it must hold integers, floats or bool"));
  }
  const SampleType type = found->second;

  // Networks leave axes of 1 for the batch and the channel.
  std::vector<Index> shape = header.shape;
  while (shape.size() > 2 && shape.front() == 1) shape.erase(shape.begin());
  while (shape.size() > 2 && shape.back() == 1) shape.pop_back();
  if (shape.size() != 2 || shape[0] < 1 || shape[1] < 1) {
    throw_file_error(
        path, fmt::format("the array has the shape ({}), and a map has rows and columns only",
                          fmt::join(header.shape, ", ")));
  }
  if (check) check({shape[0], shape[1]});
  std::string bytes = source.read(static_cast<Index>(header.data_offset), source.size());
  if (std::ssize(bytes) / type.bytes / shape[0] < shape[1]) {
    throw_file_error(
        path, fmt::format("the file is cut off: {}x{} values do not fit in its {} bytes", shape[0],
                          shape[1], bytes.size()));
  }
  for (Index i = 0; header.type[0] == '>' && i < shape[0] * shape[1]; ++i) {
    std::reverse(bytes.begin() + i * type.bytes, bytes.begin() + (i + 1) * type.bytes);
  }

  MapSamples map{Array<double, 2>({shape[0], shape[1]}), type.maximum};
  for (Index y = 0; y < shape[0]; ++y) {
    for (Index x = 0; x < shape[1]; ++x) {
      const Index place = header.columns_first ? x * shape[0] + y : y * shape[1] + x;
      map.samples(y, x) = type.read(bytes, place * type.bytes);
    }
  }
  return map;
}

}  // namespace damascene::detail
