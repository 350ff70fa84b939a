// A georeference places an image on a map, and is read from the image or the files beside it.
#pragma once
#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <damascene/error.hpp>
#include <damascene/view.hpp>

namespace damascene {

/// A `ControlPoint` ties a point of the image, in pixels from its top left corner, to the map.
struct ControlPoint {
  double y = 0;
  double x = 0;
  double east = 0;
  double north = 0;
  double height = 0;
};

/// A `Georeference` places an image on a map. By default the coordinates are the pixels' own: x to
/// the right, and y downwards.
struct Georeference {
  /// The corner (y, x) lies at t0 + t1 x + t2 y east, and t3 + t4 x + t5 y north, as in GDAL.
  std::array<double, 6> transform{0, 1, 0, 0, 0, 1};
  std::string wkt;  ///< The WKT describes the coordinate system, if that is known.
  std::string urn;  ///< The URN names the coordinate system, if that has a name.
  /// If there are control points, they place the image, and `transform` only comes close to them.
  std::vector<ControlPoint> control_points;
};

/// Reads an `.aux.xml` beside the image, its tags, or else a world file and a `.prj`.
/// The result places the upright image, as it is read.
/// @throws FileError if the world file or the `.prj` cannot be understood, or if tags or control
/// points place the image and this build has no GDAL.
std::optional<Georeference> read_georeference(const std::filesystem::path& image);

}  // namespace damascene
