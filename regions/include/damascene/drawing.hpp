// These functions turn a thin map into lines to look at, print or plot. Views lie in host memory.
#pragma once
#include <vector>

#include <damascene/error.hpp>
#include <damascene/view.hpp>

namespace damascene {

/// A `Point` counts pixels from the image's top left corner, so a pixel's centre lies at 0.5.
struct Point {
  float y = 0;
  float x = 0;
};

/// A `Stroke` is a smoothed piece of a contour, of about even strength.
struct Stroke {
  std::vector<Point> points;
  float strength = 0;
  float ink = 0;  ///< The ink grows with the strength, from 0 for none to 1 for black.
};

struct DrawingOptions {
  /// The width counts pixels. 0 chooses one that suits the image's size.
  float line_width = 0;
  bool invert = false;  ///< The lines are then bright on black.
};

/// Returns the contours of `thin` [y][x] that are strong enough to get any ink.
std::vector<Stroke> trace_strokes(View<const float, 2> thin, const DrawingOptions& options = {});

/// Draws those strokes dark on white, in a `picture` of the same size. It may be the same view.
void draw_outline(View<const float, 2> thin, View<float, 2> picture,
                  const DrawingOptions& options = {});

namespace detail {
float line_width_for(const Shape<2>& size, const DrawingOptions& options);
}

}  // namespace damascene
