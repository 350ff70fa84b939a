// These functions give the polygons and statistics of a label map, such as `cut_hierarchy` writes.
// Views lie in host memory. The label 0 marks masked pixels, and is no region.
#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include <damascene/error.hpp>
#include <damascene/view.hpp>

namespace damascene {

/// A `Corner` is the top left corner of the pixel with these coordinates.
struct Corner {
  std::int32_t y = 0;
  std::int32_t x = 0;

  bool operator==(const Corner&) const = default;
};

/// A `Polygon` outlines one 4-connected piece of a region.
struct Polygon {
  std::int32_t label = 0;
  /// The outer ring comes first, clockwise on the screen, and then the holes. A ring's last corner
  /// is its first. No ring touches itself, and neighbours have the same corners along their border.
  std::vector<std::vector<Corner>> rings;
};

/// Returns the polygons of all pieces, in the row order of their first pixels.
std::vector<Polygon> trace_polygons(View<const std::int32_t, 2> labels);

struct RegionStatistics {
  std::int32_t label = 0;
  Index pixels = 0;
  Rect box;                          ///< The box is the least rectangle that holds the region.
  std::array<double, 2> centroid{};  ///< The centroid is the pixels' mean row and mean column.
  std::vector<double> mean;          ///< Each of the image's channels has one mean.
};

/// Measures each region that occurs, and returns them by ascending label. `image` is
/// [y][x][channel], with any number of channels; without one there are no means.
std::vector<RegionStatistics> measure_regions(View<const std::int32_t, 2> labels,
                                              View<const float, 3> image = {});

}  // namespace damascene
