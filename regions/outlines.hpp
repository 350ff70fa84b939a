#pragma once
#include <cstdint>
#include <vector>

#include <damascene/view.hpp>

namespace damascene::detail {

/// The top left corner of the pixel with these coordinates.
struct Corner {
  std::int32_t y;
  std::int32_t x;

  bool operator==(const Corner&) const = default;
};

/// A 4-connected piece of one label.
struct Polygon {
  std::int32_t label;
  /// The outer ring, clockwise on the screen, then the holes. A ring's last corner is its first. No
  /// ring touches itself, and neighbours have the same corners along their border.
  std::vector<std::vector<Corner>> rings;
};

std::vector<Polygon> trace_polygons(View<const std::int32_t, 2> labels);

}  // namespace damascene::detail
