#pragma once
#include <cstdint>
#include <variant>

#include <damascene/drawing.hpp>

namespace damascene::detail {

/// An `EdgeImage` is what a thin map was made from, in host memory.
struct EdgeImage {
  std::variant<View<const std::uint8_t, 3>, View<const float, 3>> pixels;
  View<const std::uint8_t, 2> mask;  ///< Pixels where a mask is 0 are not read.
  /// The map's values lie this far below and to the right of their pixels' centres.
  float offset = 0;
};

/// Works like `trace_strokes`, but moves the strokes onto the image's edges. Their points lie about
/// one pixel apart.
std::vector<Stroke> trace_contours(View<const float, 2> thin, const EdgeImage& image,
                                   const DrawingOptions& options);

/// @throws InvalidArgument if a point is not finite, or lies very far from a picture of this size.
void require_drawable(const std::vector<Stroke>& strokes, const Shape<2>& size);

/// Returns a chain of cubic Bézier curves without kinks that stays within `tolerance` of the line:
/// its first point, and then two control points and an end for each curve.
std::vector<Point> fit_beziers(const std::vector<Point>& line, float tolerance);

}  // namespace damascene::detail
