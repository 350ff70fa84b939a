#pragma once
#include <algorithm>
#include <cmath>

#include <damascene/outlines.hpp>

namespace damascene::detail {

/// Removes corners from lines that meet only at their ends, as long as each line stays within
/// `tolerance` of all its former corners. No line comes to cross, touch or pass over another.
void simplify_lines(std::vector<BorderLine>& lines, const Shape<2>& size, double tolerance);

/// Returns the distance from `point` to the segment from `first` to `last`.
template <class Point>
double distance_to_segment(const Point& point, const Point& first, const Point& last) {
  const double dy = last.y - first.y, dx = last.x - first.x;
  const double y = point.y - first.y, x = point.x - first.x, squared = dy * dy + dx * dx;
  const double fraction = squared > 0 ? std::clamp((y * dy + x * dx) / squared, 0.0, 1.0) : 0;
  return std::sqrt((y - fraction * dy) * (y - fraction * dy) +
                   (x - fraction * dx) * (x - fraction * dx));
}

}  // namespace damascene::detail
