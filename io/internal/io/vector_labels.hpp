// Ground truth may be polygons and lines in a vector file, which are drawn onto an image's pixels.
#pragma once
#include <algorithm>
#include <filesystem>
#include <string_view>
#include <vector>

#include <damascene/array.hpp>

#include "io/files.hpp"

namespace damascene::detail {

/// The files with these extensions are taken for vectors, and some only so that they are refused as
/// such.
inline const std::vector<std::string_view> vector_extensions{
    ".fgb", ".geojson", ".geojsonl", ".gml", ".gpkg", ".json", ".kmz", ".zip", ".kml", ".shp"};

inline bool is_vector_file(const std::filesystem::path& file) {
  return std::ranges::count(vector_extensions, lower_case_extension(file)) > 0;
}

struct VectorLabels {
  /// Each polygon has a number, and lies over larger ones. The ground is 0.
  Array<double, 2> areas;
  /// Each set of overlapping polygons has a number, so all outlines show.
  Array<double, 2> layers;
  Array<std::uint8_t, 2> lines;
};

/// Draws the features of all layers, reprojected if both files name their coordinate systems. For
/// an image without a georeference, the coordinates are its pixels. If the file `is_shared` by
/// several images, this one may lie between the features.
/// @throws FileError if the file cannot be read or misses the image, or the build has no GDAL.
VectorLabels read_vector_labels(const std::filesystem::path& path,
                                const std::filesystem::path& image, bool is_shared = false);

}  // namespace damascene::detail
