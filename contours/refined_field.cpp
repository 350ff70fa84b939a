#include "contours/refined_field.hpp"

#include <damascene/contours.hpp>

#include "core/for_each.hpp"
#include "core/workspace.hpp"
#include "refined_ops.hpp"
#include "snap_ops.hpp"

namespace damascene::detail {
namespace {

void warp_ridges(Context& context, const RidgeField& reduced, View<const RidgePoint, 2> points,
                 View<const float, 3> oriented, ReadFor use, View<float, 3> result) {
  const Array<float, 3> warp(context, {FindWarp::planes, points.shape(0), points.shape(1)});
  for_each_pixel(context, points.shape(),
                 FindWarp{{reduced.logits(), reduced.calibration()}, points, warp});
  // Logits lie at their cells' bottom right corners, and the watershed reads top left ones.
  const auto axis = [&](int which) {
    const float step =
        static_cast<float>(points.shape(which)) / static_cast<float>(result.shape(which + 1));
    return Sampling::Axis{step, use == ReadFor::watershed ? -1 : step - 1};
  };
  for_each_pixel(context, result[0].shape(),
                 WarpRidges{warp, reduced.calibration(), {axis(0), axis(1)}, oriented, result});
}

}  // namespace

Array<RidgePoint, 2> snap_ridges(Context& context, const RidgeField& reduced,
                                 const FullImage& image) {
  const Array<float, 2> thin = reduced.contours(context, ReadFor::output);
  thin_to_skeleton(context, thin, thin);
  const Array<RidgePoint, 2> points(context, thin.shape());
  for_each_pixel(context, thin.shape(), LocateRidges{{reduced.logits()}, thin, points});
  // The points go to the image, so that the GPU need not hold a large one.
  if ((image.bytes.empty() ? image.floats.memory() : image.bytes.memory()) == context.memory()) {
    for_each_pixel(context, thin.shape(), FindSteps{image, points});
  } else {
    const Array<RidgePoint, 2> on_host = download(context, points);
    cpu::for_each(context, as_stack(thin.view()).shape(), FindSteps{image, on_host});
    copy(context, on_host, points);
  }
  Array<RidgePoint, 2> smoothed(context, thin.shape());
  for_each_pixel(context, thin.shape(), SmoothShifts{points, smoothed});
  return smoothed;
}

Array<float, 2> RefinedField::contours(Context& context, ReadFor /*use*/) const {
  auto map = zeros<float, 2>(context, size_);
  for_each_pixel(
      context, points_.shape(),
      DrawRidges{points_, {reinterpret_cast<std::uint32_t*>(map.data()), size_, map.memory()}});
  return map;
}

Array<float, 2> RefinedField::soft(Context& context, ReadFor use) const {
  Array<float, 2> map(context, size_);
  warp_ridges(context, reduced_, points_, {}, use, as_stack(map.view()));
  return map;
}

MaybeOwned<3> RefinedField::oriented(Context& context, ReadFor use) const {
  Array<float, 3> stack(context, {orientations, size_[0], size_[1]});
  warp_ridges(context, reduced_, points_, reduced_.oriented(context, ReadFor::output), use, stack);
  return stack;
}

Index RefinedField::workspace_bytes(const Shape<2>& reduced) {
  return plane_bytes<RidgePoint>(reduced) + plane_bytes(reduced);
}

}  // namespace damascene::detail
