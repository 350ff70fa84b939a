#include "io/georeference.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/files.hpp"
#include "io/text.hpp"

namespace damascene {
namespace {

using namespace detail;
namespace fs = std::filesystem;

/// Returns the extension of an image's world file, such as .jgw for .jpeg.
std::string world_extension(const fs::path& image) {
  const std::string extension = lower_case_extension(image);
  return extension.size() < 3 ? ".wld" : extension.substr(0, 2) + extension.back() + 'w';
}

std::optional<fs::path> find_beside(fs::path image, const std::vector<std::string>& extensions) {
  std::error_code error;
  for (std::string extension : extensions) {
    if (fs::is_regular_file(image.replace_extension(extension), error)) return image;
    for (char& letter : extension) letter = std::toupper(letter, std::locale::classic());
    if (fs::is_regular_file(image.replace_extension(extension), error)) return image;
  }
  return std::nullopt;
}

std::string read_text(const fs::path& path) {
  const std::string text = read_file(path);
  return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

/// Moves the origin from the first pixel's centre, where a world file has it, to its corner.
std::array<double, 6> read_world_file(const fs::path& path) {
  std::string text = read_text(path);
  std::ranges::replace(text, ',', '.');
  std::istringstream lines(text);
  std::array<double, 6> t{};
  for (const int index : {1, 4, 2, 5, 0, 3}) {
    if (!(lines >> t[index]) || lines.peek() > ' ')
      throw_file_error(path, "a world file must hold six numbers, as plain text");
  }
  if (t[1] * t[5] == t[2] * t[4]) throw_file_error(path, "the world file gives the pixels no area");
  t[0] -= (t[1] + t[2]) / 2;
  t[3] -= (t[4] + t[5]) / 2;
  return t;
}

}  // namespace

std::optional<Georeference> read_georeference(const fs::path& image) {
  std::optional<Georeference> found;
  if constexpr (reads_geotiff) {
    std::error_code error;
    if (has_tiff_extension(image) || fs::exists(image.string() + ".aux.xml", error))
      found = gdal::read(image);
  }
  if (!found) {
    const auto world_file =
        find_beside(image, {world_extension(image), lower_case_extension(image) + 'w', ".wld"});
    if (!world_file || !image.has_extension()) return std::nullopt;
    found = {read_world_file(*world_file)};
  }
  if (const auto projection = find_beside(image, {".prj"}); projection && found->wkt.empty()) {
    found->wkt = read_text(*projection);
    found->wkt.erase(found->wkt.find_last_not_of(" \r\n") + 1);
  }
  return found;
}

void detail::write_georeferenced(const fs::path& image, MapFormat format,
                                 const std::optional<Georeference>& georeference,
                                 const std::function<void(const fs::path&)>& write) {
  if (!georeference || format == MapFormat::npy || format == MapFormat::mat) return write(image);
  if constexpr (reads_geotiff) {
    const auto write_geotiff = [&](const fs::path& partial) {
      write(partial);
      return gdal::embed(partial, *georeference);
    };
    if (format == MapFormat::tiff) return write_by_rename(image, write_geotiff, ".tiff");
  }
  if (is_standard_stream(image)) return write(image);
  const std::array<double, 6>& t = georeference->transform;
  write_file(fs::path(image).replace_extension(world_extension(image)),
             fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n", t[1], t[4], t[2], t[5],
                         t[0] + (t[1] + t[2]) / 2, t[3] + (t[4] + t[5]) / 2));
  write_file(image.string() + ".aux.xml",
             fmt::format("<PAMDataset><SRS>{}</SRS><GeoTransform>{}</GeoTransform></PAMDataset>\n",
                         xml_text(georeference->wkt), fmt::join(t, ", ")));
  write(image);
}

}  // namespace damascene
