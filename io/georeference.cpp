#include "io/georeference.hpp"

#include <regex>

#include "decoders/tiff_file.hpp"
#include "filesystem/file_bytes.hpp"
#include "raster_file.hpp"

namespace damascene {
namespace detail {
namespace {

namespace fs = std::filesystem;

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

void turn_upright(Georeference& place, const Header& header) {
  turn_upright(place.transform, header);
  std::array<double, 6> to_stored = Georeference().transform;
  turn_upright(to_stored, header);
  // The inverse of a turn or a flip is its transpose.
  for (ControlPoint& point : place.control_points) {
    const double x = point.x - to_stored[0], y = point.y - to_stored[3];
    point.x = to_stored[1] * x + to_stored[4] * y;
    point.y = to_stored[2] * x + to_stored[5] * y;
  }
}

void add_projection(const fs::path& path, Georeference& place) {
  if constexpr (has_gdal) return gdal::read_projection_file(path, place);
  place.wkt = sidecar_text(path);
  if (!std::regex_search(place.wkt.substr(0, 64), std::regex(R"(^\s*[A-Z_]+\s*\[")")) ||
      !place.wkt.ends_with(']'))
    throw_file_error(
        path, std::string("the file holds no WKT, and other kinds of .prj are read through ") +
                  gdal_is_missing);
}

/// `file` is empty if the image is missing or foreign, as a world file can do without it.
std::optional<Georeference> find_georeference(const fs::path& image,
                                              const std::optional<RasterFile>& file) {
  const bool has_folder = !file || file->source().can_be_reopened();
  const bool has_tags = file && file->format().may_have_geotags;
  Georeference place;
  if constexpr (has_gdal) {
    std::error_code ignored;
    if (has_tags || (file && has_folder && fs::exists(image.string() + ".aux.xml", ignored)))
      place = gdal::read_georeference(file->source());
  } else if (file && file->header().is_georeferenced) {
    const std::optional<Georeference> noted = noted_place(file->source());
    if (!noted)
      throw_file_error(image, std::string("its georeference is read through ") + gdal_is_missing);
    place = *noted;
  }
  if (place.transform == Georeference().transform && place.control_points.empty()) {
    const auto world_file = has_folder ? find_world_file(image) : std::nullopt;
    if (world_file) place.transform = read_world_file(*world_file);
    if (!world_file && !(file && file->header().is_georeferenced && !place.wkt.empty()))
      return std::nullopt;
  }
  if (const auto projection =
          has_folder && place.wkt.empty() ? find_projection_file(image) : std::nullopt)
    add_projection(*projection, place);
  if (file) turn_upright(place, file->header());
  return place;
}

}  // namespace

bool needs_gdal_for_place(const FileSource& image) {
  return !has_gdal && RasterFile(image, 1).header().is_georeferenced && !noted_place(image);
}

bool has_plain_geotags(const FileSource& image) {
  if (!format_of(image).may_have_geotags) return false;
  // GDAL would prefer the notes beside the file to its tags.
  std::error_code ignored;
  const TiffFile tiff(image);
  constexpr std::uint32_t tie_points = 33922, matrix = 34264;
  return (tiff.has(tie_points) || tiff.has(matrix)) &&
         RasterFile(image, 1).header().orientation == 1 &&
         !(fs::exists(image.path().string() + ".aux.xml", ignored) &&
           places_an_image(image.path().string() + ".aux.xml"));
}

std::optional<Georeference> georeference_of(const FileSource& image) {
  // Most images have none, and then their headers need not be read again.
  std::error_code ignored;
  const fs::path& path = image.path();
  if (!format_of(image).may_have_geotags && !fs::exists(path.string() + ".aux.xml", ignored) &&
      !find_world_file(path))
    return std::nullopt;
  if (needs_gdal_for_place(image)) return std::nullopt;
  return find_georeference(path, RasterFile(image, 1));
}

}  // namespace detail

std::optional<Georeference> read_georeference(const std::filesystem::path& image) {
  const auto open = [&]() -> std::optional<detail::RasterFile> {
    try {
      std::error_code ignored;
      if (is_regular_file(image, ignored)) return detail::RasterFile(image);
    } catch (const FileError&) {
      return std::nullopt;
    }
    return std::nullopt;
  };
  return detail::find_georeference(image, open());
}

}  // namespace damascene
