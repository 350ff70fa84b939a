#pragma once
#include "core/portable.hpp"

namespace damascene::detail {

/// An `Anchor` is the point of its pixel that a value belongs to. A step between the columns 9 and
/// 10 peaks on column 10 for `top_left`, on both for `centre`, and on column 9 for `bottom_right`.
enum class Anchor { top_left, centre, bottom_right };

/// A `Sampling` upsamples a plane: an output pixel lies at `pixel x step + start` in the source.
struct Sampling {
  struct Axis {
    float step = 1;
    float start = 0;
  };
  Axis rows;
  Axis columns;

  /// Interpolates bilinearly, and clamps to the edge beyond the plane's border.
  DAMASCENE_PORTABLE float read(const View<const float, 2>& plane, Index y, Index x) const {
    const Place row = place_of(y, rows, plane.shape(0));
    const Place column = place_of(x, columns, plane.shape(1));
    const auto along = [&](Index at) {
      const float before = plane(at, column.before);
      return before + column.fraction * (plane(at, column.after) - before);
    };
    const float above = along(row.before);
    return above + row.fraction * (along(row.after) - above);
  }

  struct Place {
    Index before, after;
    float fraction;
  };

  static DAMASCENE_PORTABLE Place place_of(Index pixel, Axis axis, Index length) {
    const float position = max(static_cast<float>(pixel) * axis.step + axis.start, 0.0F);
    const Index before = min(static_cast<Index>(position), length - 1);
    return {before, min(before + 1, length - 1), position - static_cast<float>(before)};
  }
};

}  // namespace damascene::detail
