// A network that looks at a reduced image knows which boundaries matter, but not exactly where they
// lie. Here each ridge moves onto the nearest edge of the full-size pixels, with its slopes.
// Those places are smoothed along the contour and joined by lines. The logits are warped along with
// them, and give the soft map and the regions.
#pragma once
#include "contours/fields.hpp"

namespace damascene::detail {

/// A `FullImage` is the image before its reduction, as floats or as bytes, in either memory.
struct FullImage {
  Shape<2> size{};
  View<const float, 3> floats;
  View<const std::uint8_t, 3> bytes;
  View<const std::uint8_t, 2> mask;  ///< Pixels where a mask is 0 are not read.
};

/// A `RidgePoint` belongs to one pixel of the reduced grid. Lengths count that grid's cells.
struct RidgePoint {
  float strength;  ///< The strength is 0 off the thinned ridges.
  float y, x;      ///< The logits peak here, counted from the image's top left corner.
  float across_y, across_x;
  float shift;     ///< The image's edge lies this far along the unit vector `across`.
  float contrast;  ///< This is the size of that edge's step.
};

/// Returns each cell's ridge point, in the context's memory.
Array<RidgePoint, 2> snap_ridges(Context& context, const RidgeField& reduced,
                                 const FullImage& image);

/// A `RefinedField` has the full size. Its values lie at the pixels' bottom right corners.
class RefinedField : public Field {
 public:
  RefinedField(RidgeField reduced, View<const RidgePoint, 2> points, const Shape<2>& size)
      : Field(Anchor::bottom_right), reduced_(std::move(reduced)), points_(points), size_(size) {}

  Array<float, 2> contours(Context& context, ReadFor use) const override;
  Array<float, 2> soft(Context& context, ReadFor use) const override;
  MaybeOwned<3> oriented(Context& context, ReadFor use) const override;

  /// Returns the workspace of `snap_ridges`, and that of `soft`, for this reduced size.
  static Index workspace_bytes(const Shape<2>& reduced);

 private:
  RidgeField reduced_;
  View<const RidgePoint, 2> points_;
  Shape<2> size_;
};

}  // namespace damascene::detail
