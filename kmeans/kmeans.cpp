#include <damascene/kmeans.hpp>

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/staging.hpp"
#include "kmeans/lloyd.hpp"
#include "seeding_ops.hpp"

namespace damascene {
namespace detail {
namespace {

constexpr const char* kmeans_stage = "kmeans";
/// Up to this magnitude, squared distances stay finite in float32.
constexpr float largest_value = 1e15F;
constexpr Index iterations_per_round = 32;

std::vector<float> column_magnitudes(Context& context, View<const float, 2> matrix,
                                     const char* name) {
  const Array<float, 2> folded(
      context, {divide_up(matrix.shape(0), FoldRows::rows_per_row), matrix.shape(1)});
  for_each_pixel(context, folded.shape(), FoldRows{matrix, folded});
  const auto keys =
      plane_maxima(context, {folded.shape(1), 1, folded.shape(0)}, ColumnMagnitude{folded});
  std::vector<float> magnitudes;
  for (const std::uint64_t key : download_vector(context, keys)) {
    const float magnitude = from_sort_key(key);
    if (!(magnitude <= largest_value)) {
      throw InvalidArgument(
          fmt::format("{}: column {} of {} holds {}, and sizes up to {:g} are allowed",
                      kmeans_stage, magnitudes.size(), name, magnitude, largest_value));
    }
    magnitudes.push_back(magnitude);
  }
  return magnitudes;
}

void place_centre(Context& context, const LloydViews& views, Index cluster, const SeedScore& bid) {
  const auto winner = plane_maxima(context, {1, 1, views.points.shape(0)}, bid);
  for_each(context, {1, 1, views.points.shape(1)},
           PlaceCentre{views.points, views.centres, winner.data(), cluster});
}

/// Seeds the centres by k-means++. Centres beyond the number of distinct points stay at infinity.
void choose_centres(Context& context, const LloydViews& views, std::uint64_t seed) {
  const Array<float, 1> distances(context, views.labels.shape());
  for (Index cluster = 0; cluster < views.sizes.size(); ++cluster) {
    place_centre(
        context, views, cluster,
        {views.points, views.centres, distances, max(cluster - 1, 0), cluster, true, seed});
  }
}

void revive_empty_clusters(Context& context, const LloydViews& views,
                           const std::vector<std::int32_t>& sizes, Index usable_clusters) {
  for (Index cluster = 0; cluster < usable_clusters; ++cluster) {
    if (sizes[cluster] > 0) continue;
    const Array<float, 1> distances(context, views.labels.shape());
    place_centre(context, views, cluster,
                 {views.points, views.centres, distances, 0, usable_clusters, false, 0});
  }
}

Index count_finite_centres(Context& context, const LloydViews& views) {
  const std::vector<float> first_dimension = download_vector(context, views.centres[0]);
  return std::count_if(first_dimension.begin(), first_dimension.end(),
                       [](float value) { return std::isfinite(value); });
}

template <class T>
View<T, 2> transposed(View<T, 2> matrix) {
  return {matrix.data(),
          {matrix.shape(1), matrix.shape(0)},
          {matrix.stride(1), matrix.stride(0)},
          matrix.memory()};
}

}  // namespace
}  // namespace detail

KMeansResult kmeans(Context& context, View<const float, 2> points, View<float, 2> centres,
                    View<std::int32_t, 1> labels, const KMeansOptions& options) {
  using namespace detail;
  Staging staging(context, points, labels);
  staging.read_and_write(centres);
  constexpr double most = std::numeric_limits<std::int32_t>::max();
  const Index clusters = centres.shape(0);
  require_view(context, kmeans_stage, "points", points);
  require_view(context, kmeans_stage, "centres", centres, {clusters, points.shape(1)});
  require_view(context, kmeans_stage, "labels", labels, {points.shape(0)});
  require_range(kmeans_stage, "the number of points", static_cast<double>(points.shape(0)), 1,
                most);
  require_range(kmeans_stage, "the size of centres", static_cast<double>(centres.size()), 1,
                most / 2);
  require_range(kmeans_stage, "max_iterations", options.max_iterations, 1, most);

  const Lloyd lloyd(context, points, clusters, column_magnitudes(context, points, "points"));
  const LloydViews& views = lloyd.views();
  const View<float, 2> centre_rows = transposed(views.centres).slice(0, 0, clusters);
  if (options.start_from_centres) {
    column_magnitudes(context, centres, "centres");
    copy(context, centres, centre_rows);
  } else {
    choose_centres(context, views, options.seed);
  }
  const Index usable_clusters = count_finite_centres(context, views);

  KMeansResult result;
  std::vector<std::int32_t> sizes;
  while (!result.converged && std::ssize(result.changes) < options.max_iterations) {
    if (!sizes.empty()) revive_empty_clusters(context, views, sizes, usable_clusters);
    const auto counters = zeros<std::int32_t, 1>(
        context, {min(options.max_iterations - std::ssize(result.changes), iterations_per_round)});
    lloyd.iterate(context, {points.shape(0), counters, usable_clusters});
    const std::vector<std::int32_t> changes = download_vector(context, counters);
    sizes = download_vector(context, views.sizes);
    // The first 0 is from an iteration that ran, unless an empty cluster ended the round before it.
    const bool emptied = std::count(sizes.begin(), sizes.begin() + usable_clusters, 0) > 0;
    auto end = std::ranges::find(changes, 0);
    result.converged = end == changes.begin() || (end != changes.end() && !emptied);
    if (result.converged) ++end;
    result.changes.insert(result.changes.end(), changes.begin(), end);
  }

  result.sizes.assign(sizes.begin(), sizes.end());

  copy(context, views.labels, labels);
  copy(context, centre_rows, centres);
  for (Index spare = usable_clusters; spare < clusters; ++spare) {
    copy(context, centre_rows[0], centres[spare]);
  }
  context.synchronize();
  return result;
}

}  // namespace damascene
