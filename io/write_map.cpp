#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bitmap.hpp"
#include "core/bands.hpp"
#include "core/checks.hpp"
#include "core/context_state.hpp"
#include "core/instruction_set.hpp"
#include "core/portable.hpp"
#include "gdal_writer.hpp"
#include "io/files.hpp"
#include "io/frames.hpp"
#include "io/georeference.hpp"
#include "io/page_writer.hpp"
#include "text/escaping.hpp"

namespace damascene {
namespace detail {
namespace {

int rounded_level(float clamped, double maximum) {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): The value is not negative, and `floor` is a call.
  return static_cast<int>(clamped * maximum + 0.5);
}

DAMASCENE_PORTABLE void round_to_bytes(View<const float, 2> map, std::uint8_t* levels) {
  const Index width = map.shape(1), step = map.stride(1);
  // GCC vectorises the clamping and the rounding only in loops of their own.
  constexpr Index piece = 256;
  std::array<float, piece> clamped;
  for (Index y = 0; y < map.shape(0); ++y) {
    for (Index left = 0; left < width; left += piece) {
      const float* strengths = &map(y, left);
      const Index count = min(piece, width - left);
      for (Index x = 0; x < count; ++x) clamped[x] = clamp_to_unit(strengths[x * step]);
      for (Index x = 0; x < count; ++x)
        *levels++ = static_cast<std::uint8_t>(rounded_level(clamped[x], UINT8_MAX));
    }
  }
}

/// Writes the map's 8-bit levels, row after row.
void write_byte_levels(View<const float, 2> map, std::uint8_t* levels) {
  vectorised<InstructionSet::avx2>([&](auto /*unit*/) { round_to_bytes(map, levels); });
}

template <class Sample>
Array<Sample, 3> to_levels(View<const float, 3> picture) {
  Array<Sample, 3> levels(picture.shape());
  Sample* next = levels.data();
  for (Index y = 0; y < picture.shape(0); ++y) {
    for (Index x = 0; x < picture.shape(1); ++x) {
      for (Index channel = 0; channel < picture.shape(2); ++channel)
        *next++ = static_cast<Sample>(rounded_level(clamp_to_unit(picture(y, x, channel)),
                                                    std::numeric_limits<Sample>::max()));
    }
  }
  return levels;
}

std::string pgm_header(Index height, Index width) {
  return fmt::format("P5\n{} {}\n255\n", width, height);
}

void write_encoded(const MapFile& file, std::string_view bytes) {
  write_file(file.path, bytes, [&](bool replaces_a_file) {
    // An earlier map may have got sidecars since its folder was looked at.
    if (file.georeference || file.folder_may_hold_sidecars || replaces_a_file) renew_sidecars(file);
  });
}

void write_page(const MapFile& file, const Bitmap& page, std::optional<double> nodata = {}) {
  const std::string_view samples(reinterpret_cast<const char*>(page.data), page.bytes());
  if (file.format == MapFormat::tiff) {
    if constexpr (has_gdal) return gdal::write_tiff(file, page, nodata);
    const auto writer =
        tiff_writer(file, {1, {page.height, page.width}, false, false, page.channels});
    writer->add_picture(samples, file.mask);
    return writer->finish();
  }
  const std::string bytes = file.format == MapFormat::pgm
                                ? pgm_header(page.height, page.width).append(samples)
                            : file.format == MapFormat::jpeg ? jpeg_of(page)
                            : file.format == MapFormat::webp ? lossless_webp_of(page)
                                                             : png_of(page);
  if (bytes.empty())
    throw_file_error(
        file.path, "a side of a JPEG has at most 65,500 pixels, and of a WebP 16,383; write a PNG");
  write_encoded(file, bytes);
}

/// Only the TIFFs of one page need GDAL, which gives them tiles.
bool goes_page_by_page(MapFormat format, bool is_stack) {
  return holds_stacks(format) && (is_stack || format != MapFormat::tiff || !has_gdal);
}

template <class T>
void write_pages(const MapFile& file, View<const T, 3> pages, bool is_stack) {
  const std::unique_ptr<PageWriter> writer = page_writer(
      file, {pages.shape(0), {pages.shape(1), pages.shape(2)}, std::is_integral_v<T>, is_stack});
  for (Index page = 0; page < pages.shape(0); ++page) writer->add(pages[page], file.mask);
  writer->finish();
}

void check_map(View<const float, 2> map) {
  require(!map.empty() && map.memory() == Memory::host, "io",
          "the map must hold pixels in host memory");
}

}  // namespace

const std::vector<std::string>& format_names() {
  static const std::vector<std::string> names{"pgm", "png", "png16", "tiff",
                                              "npy", "mat", "jpeg",  "webp"};
  return names;
}

MapFormat format_named(std::string_view name) {
  return static_cast<MapFormat>(require_choice("the format", name, format_names()));
}

const char* extension_of(MapFormat format) {
  constexpr const char* extensions[] = {".pgm", ".png", ".png", ".tiff",
                                        ".npy", ".mat", ".jpg", ".webp"};
  return extensions[static_cast<int>(format)];
}

bool holds_stacks(MapFormat format) {
  return format == MapFormat::tiff || format == MapFormat::npy || format == MapFormat::mat;
}

void write_strengths(const MapFile& file, View<const float, 3> pages, bool is_stack) {
  require(!is_stack || holds_stacks(file.format), "io",
          "a stack needs the format npy, tiff or mat");
  if (goes_page_by_page(file.format, is_stack)) return write_pages(file, pages, is_stack);
  const View<const float, 2> map = pages[0];
  if (file.format == MapFormat::tiff) return write_page(file, converted<float>(map));
  if (file.format == MapFormat::png16)
    return write_page(file, to_levels<std::uint16_t>(as_image(map)));
  const Array<std::uint8_t, 3> levels({map.shape(0), map.shape(1), 1});
  write_byte_levels(map, levels.data());
  write_page(file, levels);
}

void write_labels(const MapFile& file, View<const std::uint8_t, 2> labels) {
  if (holds_stacks(file.format))
    return write_strengths(file, as_stack(converted<float>(labels).view()), false);
  if (file.format == MapFormat::png16) return write_page(file, converted<std::uint16_t>(labels));
  write_page(file, converted<std::uint8_t>(labels));
}

void write_regions(const MapFile& file, View<const std::int32_t, 2> labels) {
  if (goes_page_by_page(file.format, false)) return write_pages(file, as_stack(labels), false);
  if (file.format == MapFormat::png16) return write_page(file, converted<std::uint16_t>(labels));
  write_page(file, converted<std::int32_t>(labels), 0);
}

void write_picture(const MapFile& file, View<const float, 3> picture) {
  if (file.format == MapFormat::png16) return write_page(file, to_levels<std::uint16_t>(picture));
  write_page(file, to_levels<std::uint8_t>(picture));
}

std::string pgm_frame(View<const float, 2> map) {
  std::string frame = pgm_header(map.shape(0), map.shape(1));
  frame.resize(frame.size() + map.size());
  write_byte_levels(map, reinterpret_cast<std::uint8_t*>(&frame[frame.size() - map.size()]));
  return frame;
}

std::string data_url_of(View<const float, 3> picture) {
  // A small picture is looked at pixel by pixel, and a large one would make a huge page.
  constexpr Index max_lossless_pixels = 2'100'000;
  const Array<std::uint8_t, 3> levels = to_levels<std::uint8_t>(picture);
  std::string bytes =
      picture.shape(0) * picture.shape(1) > max_lossless_pixels ? jpeg_of(levels) : "";
  const char* type = bytes.empty() ? "png" : "jpeg";
  if (bytes.empty()) bytes = png_of(levels);
  return fmt::format(
      "data:image/{};base64,{}", type,
      base64_of({reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()}));
}

}  // namespace detail

void write_map(const std::filesystem::path& path, View<const float, 2> map, MapFormat format) {
  using namespace detail;
  check_map(map);
  write_strengths({.path = path, .format = format, .keeps_georeference = true}, as_stack(map),
                  false);
}

void write_raster(const std::filesystem::path& path, View<const float, 2> map, MapFormat format,
                  const std::optional<Georeference>& georeference,
                  View<const std::uint8_t, 2> mask) {
  using namespace detail;
  check_map(map);
  if (mask.data() != nullptr) require_host_view("io", "mask", mask, map.shape());
  write_strengths({path, format, georeference, mask}, as_stack(map), false);
}

}  // namespace damascene
