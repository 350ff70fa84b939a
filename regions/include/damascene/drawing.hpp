// These functions turn contours into lines to look at, print or plot. Views lie in host memory.
#pragma once
#include <vector>

#include <damascene/error.hpp>
#include <damascene/view.hpp>

namespace damascene {

/// A `Point` counts pixels from the image's top left corner, y first. A pixel's centre lies at 0.5.
struct Point {
  float y = 0;
  float x = 0;
};

/// A `Stroke` is a smooth piece of a contour, of about even strength. It goes on through junctions.
/// A closed one ends with its first point.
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

/// Returns the contours of `thin` [y][x] that are strong enough to get any ink. They pass through
/// the centres of the map's pixels; `Detector::contours` puts them on the image's edges.
std::vector<Stroke> trace_strokes(View<const float, 2> thin, const DrawingOptions& options = {});

/// Draws the strokes dark on white.
void draw_outline(const std::vector<Stroke>& strokes, View<float, 2> picture,
                  const DrawingOptions& options = {});
/// Draws a thin map's strokes, in a `picture` of the same size. It may be the same view.
void draw_outline(View<const float, 2> thin, View<float, 2> picture,
                  const DrawingOptions& options = {});

namespace detail {
float line_width_for(const Shape<2>& size, const DrawingOptions& options);
}

}  // namespace damascene
