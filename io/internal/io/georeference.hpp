// Images without tags for a georeference keep it in sidecars: a world file and an `.aux.xml`.
#pragma once
#include <filesystem>
#include <functional>
#include <map>
#include <optional>

#include <damascene/geo.hpp>

#include "io/file_source.hpp"
#include "io/map_files.hpp"

namespace damascene::detail {

inline constexpr bool has_gdal = DAMASCENE_WITH_GDAL;
/// This ends each message on what a build without GDAL cannot do.
inline constexpr const char* gdal_is_missing =
    "GDAL, and this build has none; to get it, run `scripts/build && pip install .` in Damascene's "
    "source folder";

/// Says whether a file has a place that only GDAL could read.
bool needs_gdal_for_place(const FileSource& image);
/// Says whether a copy of the file's GeoTIFF tags would place its upright maps.
bool has_plain_geotags(const FileSource& image);

/// Works like the public call, and also reads the tags of what came through a pipe. Where
/// `needs_gdal_for_place`, it returns nothing, and the caller must tell the user.
std::optional<Georeference> georeference_of(const FileSource& image);

/// Returns a world file's transform, with its origin at the first pixel's corner.
/// @throws FileError unless the file has one meaning.
std::array<double, 6> read_world_file(const std::filesystem::path& path);
/// Returns the text of a world file or a `.prj`. @throws FileError if it is too long for one.
std::string sidecar_text(const std::filesystem::path& path);
std::optional<std::filesystem::path> find_world_file(const std::filesystem::path& image);
std::optional<std::filesystem::path> find_projection_file(const std::filesystem::path& image);
/// Returns the name under which GDAL looks for an image's world file.
std::filesystem::path world_file_for(const std::filesystem::path& image);
bool is_world_file(const std::filesystem::path& path);
/// Returns whether a sidecar, which must not be empty, holds a georeference.
bool places_an_image(const std::filesystem::path& sidecar);
/// Returns the transform and the system in an image's `.aux.xml`, if they alone place the image.
std::optional<Georeference> noted_place(const FileSource& image);
/// GDAL and a GIS keep their notes on an image in such files, which mean nothing without it.
std::vector<std::filesystem::path> gdal_sidecars_of(const std::filesystem::path& image);
bool is_gdal_sidecar(const std::filesystem::path& path);

/// Returns false if nothing in the folder is named like a sidecar, which spares asking for those of
/// so many `images` one by one. It gives up on a folder that holds far more files than that.
bool may_hold_sidecars(const std::filesystem::path& folder, Index images);

struct ImageSidecars {
  std::vector<std::filesystem::path> files;  ///< These files count when the image is read.
  bool is_georeferenced = false;
};
ImageSidecars sidecars_of(const FileSource& image);
/// Returns the sidecars that a georeferenced map in this format may get.
std::vector<std::filesystem::path> sidecars_for(const std::filesystem::path& map, MapFormat format);

/// Writes the sidecars of a map without tags, and discards those of an earlier map.
void renew_sidecars(const MapFile& file);
/// Does so for a TIFF with tags. `notes` is the `.aux.xml` for what tags cannot say, if any.
void renew_sidecars(const MapFile& file, std::string_view notes);

/// A `Placement` turns a point in pixels into east and north.
struct Placement {
  /// @throws InvalidArgument if there are too few control points.
  explicit Placement(const Georeference& place);

  std::function<std::array<double, 2>(double y, double x)> on_map;
  /// The area is in map units, and negative if the map mirrors the image.
  double signed_pixel_area = 0;
};

/// Returns each label's area on the ellipsoid in square metres, or NaN where that is not known.
/// Returns nothing if the coordinate system does not lie on one.
std::optional<std::map<std::int32_t, double>> ground_areas(View<const std::int32_t, 2> labels,
                                                           const Georeference& place);

namespace gdal {
/// The result has no transform and no control points if the file only names a system.
Georeference read_georeference(const FileSource& image);
/// Sets the WKT from a `.prj`. @throws FileError if that describes no coordinate system.
void read_projection_file(const std::filesystem::path& path, Georeference& place);
/// Returns the polynomial that gdalwarp would fit to the control points, or nothing. The inverse
/// takes north and east, and gives x and y.
decltype(Placement::on_map) fit_control_points(const std::vector<ControlPoint>& points,
                                               bool inverse = false);
/// Turns points from east and north into metres from the earth's centre. Returns false if it
/// cannot.
bool to_geocentric(const Georeference& place, std::vector<std::array<double, 3>>& points);

/// A `GeoTiff` is a TIFF's bytes, and the `.aux.xml` for a system that tags cannot describe.
struct GeoTiff {
  std::string bytes;
  std::string notes;
};
/// Returns a TIFF of one pixel, from which the tags for this place can be copied.
GeoTiff tiff_of_place(const MapFile& file);
}  // namespace gdal

}  // namespace damascene::detail
