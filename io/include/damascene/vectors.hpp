// These functions write regions and contours as vectors and tables. Views lie in host memory. The
// label 0 is no region, and a file appears whole or not at all.
#pragma once
#include <damascene/drawing.hpp>
#include <damascene/geo.hpp>
#include <damascene/regions.hpp>

namespace damascene {

/// A GeoPackage needs a build with GDAL. An SVG always counts pixels, and has no georeference.
enum class VectorFormat { geojson, gpkg, svg };

struct VectorOptions {
  VectorFormat format = VectorFormat::geojson;
  double simplify = 0;  ///< This is the tolerance of `trace_borders`.
  Georeference georeference;
};

/// Writes one feature for each label but 0, with the properties `label` and `pixels`. With a gray
/// or RGB `image` [y][x][channel] in [0, 1], it also has the region's mean `colour`.
void write_polygons(const std::filesystem::path& path, View<const std::int32_t, 2> labels,
                    View<const float, 3> image = {}, const VectorOptions& options = {});

/// Writes the lines of `trace_borders`, with the properties `left`, `right` and `strength`.
void write_borders(const std::filesystem::path& path, View<const std::int32_t, 2> labels,
                   const Hierarchy& hierarchy, const VectorOptions& options = {});

/// Writes strokes as the Bézier paths of an SVG, whose `size` is its height and width.
void write_strokes(const std::filesystem::path& path, const std::vector<Stroke>& strokes,
                   const Shape<2>& size, const DrawingOptions& options = {});
/// Writes the strokes of a thin map.
void write_strokes(const std::filesystem::path& path, View<const float, 2> thin,
                   const DrawingOptions& options = {});

/// Writes a CSV with each region's area, box, centre, border strength and the means of `bands`
/// [y][x][band]. A georeference adds the area and the centre in map units, and the area on the
/// ground in square metres if its coordinate system is known.
void write_region_table(const std::filesystem::path& path, View<const std::int32_t, 2> labels,
                        const Hierarchy& hierarchy, View<const float, 3> bands = {},
                        const std::optional<Georeference>& georeference = {});

}  // namespace damascene
