#include "kmeans/lloyd.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/context_state.hpp"
#include "core/for_each.hpp"
#include "core/workspace.hpp"
#include "revival_ops.hpp"

namespace damascene::detail {
namespace {

/// Returns the largest powers of two that keep a sum over all points within 62 bits.
std::vector<double> fixed_point_scales(const std::vector<float>& magnitudes, Index points) {
  const auto count_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(points)));
  std::vector<double> scales;
  scales.reserve(magnitudes.size());
  for (const float magnitude : magnitudes) {
    int exponent = 0;
    std::frexp(magnitude, &exponent);
    scales.push_back(std::ldexp(1.0, 62 - count_bits - exponent));
  }
  return scales;
}

}  // namespace

Lloyd::Lloyd(Context& context, View<const float, 2> points, Index clusters,
             const std::vector<float>& magnitudes)
    : centres_(context, {points.shape(1), round_up(clusters, centre_batch)}),
      labels_(context, {points.shape(0)}),
      sizes_(zeros<std::int32_t, 1>(context, {clusters})),
      sums_(zeros<std::int64_t, 2>(context, {clusters, points.shape(1)})),
      scales_(upload_vector(context, fixed_point_scales(magnitudes, points.shape(0)))),
      scratch_(zeros<std::int64_t, 1>(context, {sums_.size() + clusters})),
      views_{points, centres_,       labels_,         sizes_,
             sums_,  scales_.data(), scratch_.data(), std::ranges::max(magnitudes)} {
  const std::vector<float> far_away(centres_.size(), std::numeric_limits<float>::infinity());
  copy(context, View<const float, 2>(far_away.data(), centres_.shape()), centres_);
  fill_bytes(context, labels_, 0xff);
}

Index Lloyd::bytes(Index points, Index dimensions, Index clusters) {
  const Index centres = plane_bytes({dimensions, round_up(clusters, centre_batch)});
  const Index labels_and_sizes = plane_bytes<std::int32_t>({1, points + clusters});
  const Index sums_and_scratch = plane_bytes<std::int64_t>({clusters + 1, dimensions + 1}, 2);
  // CUDA rounds allocate nothing, and CPU rounds so little that one estimate serves both.
  return centres + labels_and_sizes + sums_and_scratch + cpu::round_bytes(points);
}

void Lloyd::iterate(Context& context, const LloydRound& round) const {
  DAMASCENE_DISPATCH(run_round, context, views_, round);
}

void Lloyd::iterate_on_doubling_sample(Context& context, View<std::int32_t, 2> changes) const {
  DAMASCENE_DISPATCH(run_doubling_rounds, context, views_, changes);
}

void run_round_by_round(Context& context, const LloydViews& views, View<std::int32_t, 2> changes) {
  Index seen = 0;
  for (Index round = 0; round < changes.shape(0); ++round) {
    for_each_pixel(context, views.sums.shape(), SeedEmptyCentres{views, seen});
    seen = views.labels.size() >> (changes.shape(0) - 1 - round);
    DAMASCENE_DISPATCH(run_round, context, views, LloydRound{seen, changes[round]});
  }
}

}  // namespace damascene::detail
