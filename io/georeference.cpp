#include "io/georeference.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "io/files.hpp"
#include "raster_file.hpp"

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

/// Opens an image that may be missing or foreign, as a world file can do without it.
template <class Open>
auto try_to_open(const fs::path& image, const Open& open)
    -> std::optional<decltype(open(FileSource(image)))> {
  try {
    std::error_code error;
    if (fs::is_regular_file(image, error)) return open(FileSource(image));
  } catch (const FileError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

/// A georeference places the pixels as they are stored, so it must turn with them.
void turn_upright(std::array<double, 6>& t, const Header& header) {
  const int orientation = header.orientation;
  const auto reverse = [&](int axis, Index length) {
    for (const int row : {0, 3}) {
      t[row] += t[row + axis] * static_cast<double>(length);
      t[row + axis] = 0 - t[row + axis];
    }
  };
  if (orientation == 2 || orientation == 3 || orientation >= 7) reverse(1, header.size[1]);
  if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7)
    reverse(2, header.size[0]);
  if (orientation < 5) return;
  std::swap(t[1], t[2]);
  std::swap(t[4], t[5]);
}

}  // namespace

std::optional<fs::path> detail::find_world_file(const fs::path& image) {
  if (!image.has_extension()) return std::nullopt;
  return find_beside(image, {world_extension(image), lower_case_extension(image) + 'w', ".wld"});
}

std::optional<Georeference> read_georeference(const fs::path& image) {
  std::optional<Georeference> found;
  if constexpr (has_gdal) {
    std::error_code error;
    const std::optional<RasterFormat> format = try_to_open(image, format_of);
    if (format && (format->may_have_geotags || fs::exists(image.string() + ".aux.xml", error)))
      found = gdal::read_georeference(image);
  }
  if (!found) {
    const auto world_file = find_world_file(image);
    if (!world_file) return std::nullopt;
    found = {read_world_file(*world_file)};
  }
  if (const auto projection = find_beside(image, {".prj"}); projection && found->wkt.empty()) {
    found->wkt = read_text(*projection);
    found->wkt.erase(found->wkt.find_last_not_of(" \r\n") + 1);
  }
  const auto file =
      try_to_open(image, [](FileSource source) { return RasterFile(std::move(source), 1); });
  if (file) turn_upright(found->transform, file->header());
  return found;
}

void detail::write_sidecars(const fs::path& image, const Georeference& georeference) {
  const std::array<double, 6>& t = georeference.transform;
  write_file(fs::path(image).replace_extension(world_extension(image)),
             fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n", t[1], t[4], t[2], t[5],
                         t[0] + (t[1] + t[2]) / 2, t[3] + (t[4] + t[5]) / 2));
  write_file(image.string() + ".aux.xml",
             fmt::format("<PAMDataset><SRS>{}</SRS><GeoTransform>{}</GeoTransform></PAMDataset>\n",
                         xml_text(georeference.wkt), fmt::join(t, ", ")));
}

void detail::remove_sidecars(const fs::path& image) {
  std::error_code ignored;
  // A GIS may have added the overviews, and would go on showing them.
  for (const char* suffix : {".aux.xml", ".ovr", ".msk"}) {
    // Removing locks the whole folder, even where there is nothing to remove.
    if (const fs::path file = image.string() + suffix; fs::exists(file, ignored))
      fs::remove(file, ignored);
  }
  const fs::path world_file = fs::path(image).replace_extension(world_extension(image));
  if (!fs::exists(world_file, ignored)) return;
  // The input a.tif and its map a.tiff, say, have the same name for their world files.
  std::vector<std::string> sharers;
  for (const char* other : {".pbm", ".pgm", ".pnm", ".ppm", ".tif", ".tiff"}) {
    if (other != lower_case_extension(image) &&
        world_extension(fs::path(image).replace_extension(other)) == world_extension(image))
      sharers.emplace_back(other);
  }
  if (!find_beside(image, sharers)) fs::remove(world_file, ignored);
}

}  // namespace damascene
