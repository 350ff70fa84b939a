#include <limits>

#include "core/parallel.hpp"
#include "core/simd.hpp"
#include "kmeans/lloyd.hpp"

namespace damascene::detail::cpu {
namespace {

DAMASCENE_PORTABLE std::int32_t nearest_centre(const LloydViews& views, Index point) {
  constexpr int vectors = centre_batch / lanes;
  Floats best = Floats{} + std::numeric_limits<float>::infinity();
  Ints best_label{};
  for (int first = 0; first < views.centres.shape(1); first += centre_batch) {
    Floats distances[vectors] = {};
    for (Index dimension = 0; dimension < views.points.shape(1); ++dimension) {
      const float value = views.points(point, dimension);
      const float* centres = &views.centres(dimension, first);
      DAMASCENE_UNROLL
      for (Index vector = 0; vector < vectors; ++vector) {
        const Floats difference = value - load(centres + vector * lanes);
        distances[vector] += difference * difference;
      }
    }
    DAMASCENE_UNROLL
    for (int vector = 0; vector < vectors; ++vector) {
      const Ints closer = distances[vector] < best;
      best_label = closer ? Ints{0, 1, 2, 3, 4, 5, 6, 7} + (first + vector * lanes) : best_label;
      best = closer ? distances[vector] : best;
    }
  }
  std::uint64_t winner = std::numeric_limits<std::uint64_t>::max();
  for (int lane = 0; lane < lanes; ++lane) {
    winner = smaller(winner, std::uint64_t{sort_key(best[lane])} << 32 | best_label[lane]);
  }
  return static_cast<std::int32_t>(winner & 0xffffffffU);
}

DAMASCENE_VECTORISED void assign(const LloydViews& views, Index first, Index end,
                                 std::int32_t* nearest) {
  for (Index point = first; point < end; ++point) nearest[point] = nearest_centre(views, point);
}

void relabel(const LloydViews& views, Index point, std::int32_t label) {
  const std::int32_t previous = std::exchange(views.labels(point), label);
  ++views.sizes(label);
  if (previous >= 0) --views.sizes(previous);
  for (Index dimension = 0; dimension < views.points.shape(1); ++dimension) {
    const std::int64_t value = views.fixed_point(point, dimension);
    views.sums(label, dimension) += value;
    if (previous >= 0) views.sums(previous, dimension) -= value;
  }
}

}  // namespace

void lloyd_step(Context& context, const LloydViews& views, const LloydStep& step) {
  if (step.previous_changes != nullptr && *step.previous_changes == 0) return;
  const Array<std::int32_t, 1> nearest(context, {step.points});
  parallel_pieces(context, step.points, 256,
                  [&](Index first, Index end) { assign(views, first, end, nearest.data()); });
  for (Index point = 0; point < step.points; ++point) {
    if (nearest(point) == views.labels(point)) continue;
    relabel(views, point, nearest(point));
    ++*step.changes;
  }
  for (Index cluster = 0; cluster < views.sums.shape(0); ++cluster) {
    if (views.sizes(cluster) == 0) continue;
    for (Index dimension = 0; dimension < views.sums.shape(1); ++dimension) {
      views.centres(dimension, cluster) = LloydViews::mean(
          views.sums(cluster, dimension), views.sizes(cluster), views.scales[dimension]);
    }
  }
}

}  // namespace damascene::detail::cpu
