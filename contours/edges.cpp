#include <damascene/contours.hpp>

#include "contours/steps.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/staging.hpp"
#include "core/workspace.hpp"
#include "edge_ops.hpp"

namespace damascene {
namespace {

using namespace detail;

/// Returns the edge map's minimum, because a detector's constant background is no boundary.
float weakest_of(Context& context, View<const float, 2> edges) {
  const auto out_of_range = zeros<std::int32_t, 1>(context, {1});
  const auto key = plane_maxima(context, {1, edges.shape(0), edges.shape(1)},
                                NegatedEdgeKey{edges, out_of_range.data()});
  require(download_vector(context, out_of_range)[0] == 0, contours_stage,
          "edges must lie in [0, 1]");
  return -from_sort_key(download_vector(context, key)[0]);
}

/// Subtracts `floor`, and blurs with a Gaussian whose standard deviation is `radius` / 4.
Array<float, 2> blurred(Context& context, View<const float, 2> map, float floor, int radius) {
  const Array<float, 2> rows(context, map.shape());
  Array<float, 2> result(context, map.shape());
  Blur blur{map, rows, false, floor, radius};
  float total = -1;
  for (int step = 0; step <= radius; ++step) {
    blur.taps[step] = static_cast<float>(std::exp(-8.0 * step * step / (radius * radius)));
    total += 2 * blur.taps[step];
  }
  for (float& tap : blur.taps) tap /= total;
  for_each_pixel(context, map.shape(), blur);
  blur.source = rows;
  blur.blurred = result;
  blur.is_vertical = true;
  blur.floor = 0;
  for_each_pixel(context, map.shape(), blur);
  return result;
}

}  // namespace

void orient_edges(Context& context, View<const float, 2> edges, View<float, 3> oriented,
                  View<float, 2> ridges) {
  const Staging staging(context, edges, oriented, ridges);
  constexpr int fine_radius = 3;
  require_view(context, contours_stage, "edges", edges);
  require_view(context, contours_stage, "oriented", oriented,
               {orientations, edges.shape(0), edges.shape(1)});
  require_view(context, contours_stage, "ridges", ridges, edges.shape());
  const float floor = weakest_of(context, edges);
  const Array<float, 2> fine = blurred(context, edges, floor, fine_radius);
  const Array<float, 2> broad = blurred(context, edges, floor, Blur::max_radius);
  for_each_pixel(context, edges.shape(), OrientEdges{fine, broad, oriented, ridges});
}

Index detail::orient_edges_bytes(const Shape<2>& size) {
  // The three planes are the fine blur, the broad blur and the broad blur's first pass.
  return plane_bytes(size, 3);
}

}  // namespace damascene
