#include "contours/fields.hpp"

#include <damascene/contours.hpp>

#include "contours/steps.hpp"
#include "core/for_each.hpp"
#include "core/workspace.hpp"
#include "field_ops.hpp"
#include "ridge_ops.hpp"

namespace damascene::detail {
namespace {

/// Says whether values move down and right by one pixel. That brings a bottom right corner to the
/// top left one, which upsampling and the watershed expect. A centre moves only for the watershed,
/// which cancels the shift of `draw_ucm`: that samples each pixel's bottom right corner.
constexpr bool must_shift(Anchor anchor, ReadFor use) {
  if (use == ReadFor::watershed) return anchor != Anchor::top_left;
  return use == ReadFor::upsampling && anchor == Anchor::bottom_right;
}

/// Returns the rows that a band's orientations depend on, by the shift and a ridge's direction.
Rect around_band(const Rect& band, const Shape<2>& size) {
  return with_halo(band, Field::band_halo, size);
}

MaybeOwned<3> cropped(MaybeOwned<3> planes, const Rect& rect) {
  static_cast<View<const float, 3>&>(planes) = planes.crop(rect);
  return planes;
}

}  // namespace

MaybeOwned<3> Field::oriented_band(Context& context, ReadFor use, const Rect& band) const {
  return cropped(oriented(context, use), band);
}

template <std::size_t Rank>
MaybeOwned<Rank> ContourSource::shifted_for(Context& context, View<const float, Rank> values,
                                            ReadFor use) const {
  if (!must_shift(anchor_, use)) return values;
  Array<float, Rank> shifted(context, values.shape());
  if constexpr (Rank == 2) {
    for_each_pixel(context, values.shape(),
                   ShiftDownAndRight{as_stack(values), as_stack(shifted.view())});
  } else {
    for_each(context, values.shape(), ShiftDownAndRight{values, shifted});
  }
  return shifted;
}

Array<float, 2> ThinContours::contours(Context& context, ReadFor use) const {
  return upload(context, shifted_for(context, values_, use));
}

Array<float, 2> OrientedField::contours(Context& context, ReadFor use) const {
  Array<float, 2> map(context, contour_mask_.shape());
  max_over_orientations(context, oriented(context, use), map);
  keep_on_contours(context, map, shifted_for(context, contour_mask_, use), map);
  return map;
}

Array<float, 2> OrientedField::soft(Context& context, ReadFor use) const {
  const Array<float, 2> map(context, contour_mask_.shape());
  max_over_orientations(context, oriented(context, use), map);
  return clamped(context, map);
}

MaybeOwned<3> OrientedField::oriented(Context& context, ReadFor use) const {
  return shifted_for(context, strengths_, use);
}

MaybeOwned<3> OrientedField::oriented_band(Context& context, ReadFor use, const Rect& band) const {
  const Rect near = around_band(band, contour_mask_.shape());
  return cropped(shifted_for(context, strengths_.crop(near), use), relative_to(band, near));
}

Index OrientedField::oriented_bytes(const Shape<2>& size, Anchor anchor) {
  return must_shift(anchor, ReadFor::watershed) ? plane_bytes(size, orientations) : 0;
}

Array<float, 2> RidgeField::contours(Context& context, ReadFor use) const {
  const MaybeOwned<2> logits = shifted_for(context, logits_, use);
  Array<float, 2> map(context, logits.shape());
  keep_ridges(context, as_stack(logits), calibration_, ridge_scale_, rule_, as_stack(map));
  return map;
}

Array<float, 2> RidgeField::soft(Context& context, ReadFor use) const {
  const MaybeOwned<2> logits = shifted_for(context, logits_, use);
  Array<float, 2> map(context, logits.shape());
  for_each_pixel(context, map.shape(), Probabilities{{logits, calibration_}, map});
  return map;
}

MaybeOwned<3> RidgeField::oriented(Context& context, ReadFor use) const {
  const MaybeOwned<2> logits = shifted_for(context, logits_, use);
  Array<float, 3> stack(context, {orientations, logits.shape(0), logits.shape(1)});
  for_each_pixel(context, logits.shape(), OrientRidges{{logits, calibration_}, stack});
  return stack;
}

MaybeOwned<3> RidgeField::oriented_band(Context& context, ReadFor use, const Rect& band) const {
  const Rect near = around_band(band, logits_.shape());
  return cropped(RidgeField(logits_.crop(near), calibration_, anchor()).oriented(context, use),
                 relative_to(band, near));
}

Index RidgeField::oriented_bytes(const Shape<2>& size) {
  return plane_bytes(size, 1 + orientations);
}

Index plane_reading_bytes(const Shape<2>& size) {
  // The two planes are the result and a shifted or unclamped intermediate.
  return plane_bytes(size, 2);
}

void drop_flat_contours(Context& context, View<const float, 3> image, View<float, 2> thinned_mpb) {
  for_each_pixel(context, thinned_mpb.shape(), DropFlatContours{image, thinned_mpb});
}

void clear_flat_logits(Context& context, View<const float, 3> colours, View<float, 2> logits,
                       Index top, Index left) {
  for_each_pixel(context, logits.shape(), ClearFlat<float>{colours, logits, top, left});
}

void clear_flat_logits(Context& context, View<const std::uint8_t, 3> colours,
                       View<float, 2> logits) {
  for_each_pixel(context, logits.shape(), ClearFlat<std::uint8_t>{colours, logits});
}

void cpu::keep_ridges(Context& context, const KeepRidges& op) {
  cpu::for_each(context, op.maps.shape(), op);
}

void keep_ridges(Context& context, View<const float, 3> logits, const Calibration& calibration,
                 float scale, RidgeRule rule, View<float, 3> maps) {
  DAMASCENE_DISPATCH(keep_ridges, context, KeepRidges{logits, calibration, scale, rule, maps});
}

void combine_edges_and_spb(Context& context, View<const float, 3> spb, View<float, 3> oriented) {
  for_each(context, oriented.shape(), CombineEdgesAndSpb{spb, oriented});
}

Array<float, 2> clamped(Context& context, View<const float, 2> map) {
  Array<float, 2> result(context, map.shape());
  for_each_pixel(context, map.shape(), ClampMap{map, result});
  return result;
}

}  // namespace damascene::detail
