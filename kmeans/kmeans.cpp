#include <damascene/kmeans.hpp>

#include <algorithm>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/interruption.hpp"
#include "core/staging.hpp"
#include "kmeans/lloyd.hpp"
#include "measure_ops.hpp"
#include "revival_ops.hpp"
#include "seeding.hpp"

namespace damascene {
namespace detail {
namespace {

constexpr const char* kmeans_stage = "kmeans";
/// Up to this magnitude, squared distances stay finite in float32.
constexpr float largest_value = 1e15F;
constexpr Index iterations_per_round = 32;
constexpr double most = std::numeric_limits<std::int32_t>::max();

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

void revive_empty_clusters(Context& context, const LloydViews& views,
                           const std::vector<std::int32_t>& sizes, Index usable_clusters) {
  const auto [points, dimensions] = views.points.shape();
  for (Index cluster = 0; cluster < usable_clusters; ++cluster) {
    if (sizes[cluster] > 0) continue;
    const auto farthest = plane_maxima(
        context, {1, 1, points}, DistanceToCentres{views.points, views.centres, usable_clusters});
    for_each(context, {1, 1, dimensions},
             PlaceCentre{views.points, views.centres, farthest.data(), cluster});
  }
}

Index count_finite_centres(Context& context, const LloydViews& views) {
  const std::vector<float> first_dimension = download_vector(context, views.centres[0]);
  return std::count_if(first_dimension.begin(), first_dimension.end(),
                       [](float value) { return std::isfinite(value); });
}

View<float, 2> centre_rows(const LloydViews& views) {
  return transposed(views.centres).slice(0, 0, views.sizes.size());
}

/// The sums have a fixed order, so the same start wins in every run.
double inertia_of(Context& context, const LloydViews& views) {
  const auto [points, dimensions] = views.points.shape();
  const Array<double, 2> runs(context, {divide_up(points, SumSquaredErrors::run), dimensions});
  const Array<float, 2> centres = upload(context, centre_rows(views));
  for_each_pixel(context, runs.shape(),
                 SumSquaredErrors{views.points, centres, views.labels, runs});
  const Array<double, 1> folded(context, {min(runs.size(), 8192)});
  for_each_pixel(context, {1, folded.size()},
                 FoldSums{{runs.data(), {runs.size()}, runs.memory()}, folded});
  const std::vector<double> sums = download_vector(context, folded);
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

KMeansResult run_lloyd(Context& context, const Lloyd& lloyd, Index max_iterations) {
  const LloydViews& views = lloyd.views();
  const Index usable_clusters = count_finite_centres(context, views);
  KMeansResult result;
  std::vector<std::int32_t> sizes;
  while (!result.converged && std::ssize(result.changes) < max_iterations) {
    Interruptible::poll();
    if (!sizes.empty()) revive_empty_clusters(context, views, sizes, usable_clusters);
    const auto counters = zeros<std::int32_t, 1>(
        context, {min(max_iterations - std::ssize(result.changes), iterations_per_round)});
    lloyd.iterate(context, {views.labels.size(), counters, usable_clusters, true});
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
  result.inertia = inertia_of(context, views);

  const View<float, 2> centres = centre_rows(views);
  for (Index spare = usable_clusters; spare < centres.shape(0); ++spare)
    copy(context, centres[0], centres[spare]);
  return result;
}

void require_problem(Context& context, View<const float, 2> points, View<const float, 2> centres,
                     View<std::int32_t, 1> labels) {
  require_view(context, kmeans_stage, "points", points);
  require_view(context, kmeans_stage, "centres", centres, {centres.shape(0), points.shape(1)});
  require_view(context, kmeans_stage, "labels", labels, {points.shape(0)});
  require_range(kmeans_stage, "the number of points", static_cast<double>(points.shape(0)), 1,
                most);
  require_range(kmeans_stage, "the size of centres", static_cast<double>(centres.size()), 1,
                most / 2);
}

void take_centres(Context& context, View<const float, 2> centres, const Lloyd& lloyd) {
  column_magnitudes(context, centres, "centres");
  copy(context, centres, centre_rows(lloyd.views()));
}

}  // namespace
}  // namespace detail

KMeansResult kmeans(Context& context, View<const float, 2> points, View<float, 2> centres,
                    View<std::int32_t, 1> labels, const KMeansOptions& options) {
  using namespace detail;
  Staging staging(context, points, labels);
  staging.read_and_write(centres);
  require_problem(context, points, centres, labels);
  require_range(kmeans_stage, "max_iterations", options.max_iterations, 1, most);
  require_range(kmeans_stage, "starts", options.starts, 1, most);

  const std::vector<float> magnitudes = column_magnitudes(context, points, "points");
  KMeansResult best;
  for (int start = 0; start < (options.start_from_centres ? 1 : options.starts); ++start) {
    const Lloyd lloyd(context, points, centres.shape(0), magnitudes);
    if (options.start_from_centres) {
      take_centres(context, centres, lloyd);
    } else {
      seed_centres(context, lloyd.views(), splitmix64(splitmix64(options.seed) + start));
    }
    KMeansResult result = run_lloyd(context, lloyd, options.max_iterations);
    if (start > 0 && result.inertia >= best.inertia) continue;
    best = std::move(result);
    copy(context, lloyd.views().labels, labels);
    copy(context, centre_rows(lloyd.views()), centres);
  }
  context.synchronize();
  return best;
}

void assign_clusters(Context& context, View<const float, 2> points, View<const float, 2> centres,
                     View<std::int32_t, 1> labels) {
  using namespace detail;
  const Staging staging(context, points, centres, labels);
  require_problem(context, points, centres, labels);
  const Lloyd lloyd(context, points, centres.shape(0),
                    column_magnitudes(context, points, "points"));
  take_centres(context, centres, lloyd);
  lloyd.iterate(context, {labels.size(), zeros<std::int32_t, 1>(context, {1})});
  copy(context, lloyd.views().labels, labels);
  context.synchronize();
}

}  // namespace damascene
