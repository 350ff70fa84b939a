// The command line needs these writers besides `write_map`.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include <damascene/raster.hpp>
#include <damascene/vectors.hpp>

namespace damascene::detail {

class FileSource;

/// Returns the formats' names, in the order of `MapFormat`.
const std::vector<std::string>& format_names();
/// @throws InvalidArgument that lists the valid names, if `name` is none of them.
MapFormat format_named(std::string_view name);
const char* extension_of(MapFormat format);
bool holds_stacks(MapFormat format);

/// Returns the vector formats' names, which are also their extensions, in the order of the enum.
const std::vector<std::string>& vector_format_names();
/// @throws InvalidArgument that lists the valid names, if `name` is none of them.
VectorFormat vector_format_named(std::string_view name);

/// A `MapFile` says where a result goes, and what goes with it as in `write_raster`.
struct MapFile {
  std::filesystem::path path;
  MapFormat format;
  std::optional<Georeference> georeference;
  View<const std::uint8_t, 2> mask;
  /// The caller says nothing of the place, so a world file of the user's stays.
  bool keeps_georeference = false;
  /// The world file that lies there is this map's, even if another image would take it too.
  bool owns_world_file = false;
  /// If the caller has found none there, a new map need not look for outdated ones.
  bool folder_may_hold_sidecars = true;
  /// A build without GDAL cannot read a GeoTIFF's place, but copies this one's tags into a TIFF.
  std::shared_ptr<const FileSource> geotiff;
};

/// Writes [page][y][x] as `npy`, as the pages of a `tiff`, or as rows x columns x pages in `mat`.
/// One page is written as a matrix, in any format, unless `is_stack` is set.
void write_strengths(const MapFile& file, View<const float, 3> pages, bool is_stack);

/// Writes the labels as they are, without the scaling that strengths get in integer formats.
void write_labels(const MapFile& file, View<const std::uint8_t, 2> labels);

/// Writes a label map as `png16`, or as int32 in `tiff` or `npy`. A TIFF declares 0 as nodata.
void write_regions(const MapFile& file, View<const std::int32_t, 2> labels);

/// Writes an RGB or RGBA picture in [0, 1] as `png` or `png16`, or RGB as an 8-bit `tiff`, `jpeg`
/// or `webp`.
void write_picture(const MapFile& file, View<const float, 3> picture);
/// Returns a data URL for a web page. It holds a PNG, or for a large picture a lossy JPEG.
std::string data_url_of(View<const float, 3> picture);

/// @throws FileError if MATLAB and SciPy could not read a variable of this size.
void require_room_in_mat(const std::filesystem::path& path, double bytes);
/// Writes the variable `ucm2`, of class `double` as in Berkeley's files.
void write_ucm2(const std::filesystem::path& path, View<const float, 2> ucm2);

/// Writes the 2009 program's `.pb`: int32 width and height, then float32 rows.
void write_pb(const std::filesystem::path& path, View<const float, 2> map);
/// Writes the 2009 program's `.ary`: gPb's eight planes in that program's order, column by column.
void write_ary(const std::filesystem::path& path, View<const float, 3> oriented);
/// Returns whether the file is a whole `.pb` or `.ary`, or an 8-bit `.pgm`, as its name says.
bool has_format_of_2009(const std::filesystem::path& path);

}  // namespace damascene::detail
