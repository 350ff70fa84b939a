#include <damascene/contours.hpp>

#include "contour_ops.hpp"
#include "contours/steps.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/staging.hpp"
#include "core/workspace.hpp"

namespace damascene {
namespace {

using namespace detail;

Shape<3> oriented_shape(const Shape<2>& size) {
  return {orientations, size[0], size[1]};
}

}  // namespace

void weigh_cues(Context& context, View<const float, 4> cues, const std::vector<float>& weights,
                View<float, 3> sum) {
  const Staging staging(context, cues, sum);
  require_range(contours_stage, "the number of weights", static_cast<double>(weights.size()), 1,
                WeighCues::max_cues);
  require_view(context, contours_stage, "cues", cues,
               {std::ssize(weights), orientations, cues.shape(2), cues.shape(3)});
  require_view(context, contours_stage, "sum", sum, cues[0].shape());
  WeighCues op{cues, sum};
  for (Index cue = 0; cue < cues.shape(0); ++cue) {
    if (weights[cue] == 0) continue;
    op.offsets[op.count] = cue * cues.stride(0);
    op.weights[op.count++] = weights[cue];
  }
  for_each(context, sum.shape(), op);
}

void add_cue(Context& context, View<const float, 3> cue, float weight, View<float, 3> sum) {
  Staging staging(context, cue);
  staging.read_and_write(sum);
  require_view(context, contours_stage, "cue", cue);
  require_view(context, contours_stage, "sum", sum, cue.shape());
  for_each(context, sum.shape(), AddCue{cue, weight, sum});
}

void max_over_orientations(Context& context, View<const float, 3> oriented,
                           View<float, 2> maximum) {
  const Staging staging(context, oriented, maximum);
  require_view(context, contours_stage, "maximum", maximum);
  require_view(context, contours_stage, "oriented", oriented, oriented_shape(maximum.shape()));
  for_each_pixel(context, maximum.shape(), MaxOverOrientations{oriented, maximum});
}

void suppress_nonmaxima(Context& context, View<const float, 3> mpb, View<float, 2> thinned) {
  const Staging staging(context, mpb, thinned);
  require_view(context, contours_stage, "thinned", thinned);
  require_view(context, contours_stage, "mpb", mpb, oriented_shape(thinned.shape()));
  const Array<Ridge, 2> ridges(context, thinned.shape());
  for_each_pixel(context, ridges.shape(), FindRidges{mpb, ridges});
  for_each_pixel(context, ridges.shape(), SuppressNonmaxima{ridges, thinned});
}

Index detail::suppress_nonmaxima_bytes(const Shape<2>& size) {
  return plane_bytes<Ridge>(size);
}

void keep_on_contours(Context& context, View<const float, 2> map, View<const float, 2> thinned_mpb,
                      View<float, 2> kept) {
  const Staging staging(context, map, thinned_mpb, kept);
  require_view(context, contours_stage, "map", map);
  require_view(context, contours_stage, "thinned_mpb", thinned_mpb, map.shape());
  require_view(context, contours_stage, "kept", kept, map.shape());
  for_each_pixel(context, map.shape(), KeepOnContours{map, thinned_mpb, kept});
}

}  // namespace damascene
