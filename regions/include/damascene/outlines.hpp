// These functions give the outlines and statistics of a label map, such as `cut_hierarchy` writes.
// Views lie in host memory. The label 0 marks masked pixels, and is no region.
#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include <damascene/error.hpp>
#include <damascene/regions.hpp>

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

/// Returns the polygons of all pieces, in the row order of their first pixels. They have the
/// corners that `trace_borders` keeps at this tolerance. They stay valid, and neighbours still fit
/// exactly.
std::vector<Polygon> trace_polygons(View<const std::int32_t, 2> labels, double tolerance = 0);

/// A `BorderLine` parts two regions. It runs from one junction to the next, or is closed.
struct BorderLine {
  std::int32_t left = 0;  ///< This label lies on the line's left, as seen on the screen.
  std::int32_t right = 0;
  float strength = 0;  ///< The strength is the mean of the hierarchy's UCM along the line.
  std::vector<Corner> corners;
};

/// Returns each border between two regions once. A `tolerance` above 0 removes corners, as long as
/// the line stays within this many pixels of them. Without a hierarchy the strengths are 0.
std::vector<BorderLine> trace_borders(View<const std::int32_t, 2> labels,
                                      const Hierarchy& hierarchy = {}, double tolerance = 0);

/// An `Adjacency` is an edge of the region adjacency graph.
struct Adjacency {
  std::array<std::int32_t, 2> labels{};  ///< The lower label comes first.
  Index length = 0;                      ///< The regions share this many sides of pixels.
  float strength = 0;                    ///< The strength is the UCM's mean on those sides.
};

/// Returns the pairs of regions that share a border, sorted by their labels.
std::vector<Adjacency> adjacent_regions(View<const std::int32_t, 2> labels,
                                        const Hierarchy& hierarchy = {});

struct RegionStatistics {
  std::int32_t label = 0;
  Index pixels = 0;
  Rect box;                          ///< The box is the least rectangle that holds the region.
  std::array<double, 2> centroid{};  ///< The centroid is the pixels' mean row and mean column.
  std::vector<double> mean;          ///< Each channel has one mean, which leaves out NaN.
};

/// Measures each region that occurs, and returns them by ascending label. `image` is
/// [y][x][channel], with any number of channels; without one there are no means.
std::vector<RegionStatistics> measure_regions(View<const std::int32_t, 2> labels,
                                              View<const float, 3> image = {});

}  // namespace damascene
