#include "core/atomics.hpp"
#include "core/for_each.cuh"
#include "measure_ops.hpp"
#include "nearest.cuh"
#include "revival_ops.hpp"
#include "sieve.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_MAXIMA(ColumnMagnitude);
DAMASCENE_INSTANTIATE_MAXIMA(DistanceToCentres);
DAMASCENE_INSTANTIATE_FOR_EACH(FoldRows);
DAMASCENE_INSTANTIATE_FOR_EACH(FoldSums);
DAMASCENE_INSTANTIATE_FOR_EACH(SumSquaredErrors);
DAMASCENE_INSTANTIATE_FOR_EACH(PlaceCentre);
DAMASCENE_INSTANTIATE_FOR_EACH(SeedEmptyCentres);

namespace {

constexpr int threads = LloydStepPlan::threads;
constexpr int block_points = threads / warp_size * points_per_warp;
constexpr int tile_dimensions = 40;

/// Small problems are bound by latency, so a block fetches a whole tile with one round of loads.
struct Tile {
  float centres[tile_dimensions][centre_batch];
  float4 points[tile_dimensions][block_points / points_per_warp + 1];
};

/// These are the points that a launch labels. The last stands in for any beyond it.
struct Selection {
  const std::int32_t* indices;
  Index count;

  __device__ Index operator[](Index place) const {
    place = min(place, count - 1);
    return indices != nullptr ? indices[place] : place;
  }
};

__device__ void load_tile(const LloydViews& views, const Selection& points, Index first_place,
                          int first_centre, int first_dimension, int dimensions, Tile& tile) {
  constexpr int centre_turns = tile_dimensions * centre_batch / threads;
  constexpr int point_turns = tile_dimensions * block_points / threads;
  float centres[centre_turns];
  float values[point_turns];
  DAMASCENE_UNROLL
  for (int turn = 0; turn < centre_turns; ++turn) {
    const int entry = turn * threads + threadIdx.x;
    centres[turn] = views.centres(first_dimension + min(entry / centre_batch, dimensions - 1),
                                  first_centre + entry % centre_batch);
  }
  DAMASCENE_UNROLL
  for (int turn = 0; turn < point_turns; ++turn) {
    const int entry = turn * threads + threadIdx.x;
    values[turn] = views.points(points[first_place + entry / tile_dimensions],
                                first_dimension + min(entry % tile_dimensions, dimensions - 1));
  }
  __syncthreads();
  DAMASCENE_UNROLL
  for (int turn = 0; turn < centre_turns; ++turn) {
    const int entry = turn * threads + threadIdx.x;
    tile.centres[entry / centre_batch][entry % centre_batch] = centres[turn];
  }
  DAMASCENE_UNROLL
  for (int turn = 0; turn < point_turns; ++turn) {
    const int entry = turn * threads + threadIdx.x;
    reinterpret_cast<float*>(tile.points[entry % tile_dimensions])[entry / tile_dimensions] =
        values[turn];
  }
  __syncthreads();
}

/// Returns the nearest centre of this lane's point, which is one of its warp's four.
__device__ int find_nearest(const LloydViews& views, const Selection& points, Index first_place,
                            Tile& tile) {
  NearestCentres nearest;
  for (int first_centre = 0; first_centre < views.centres.shape(1); first_centre += centre_batch) {
    for (int first = 0; first < views.points.shape(1); first += tile_dimensions) {
      const auto dimensions = static_cast<int>(min(views.points.shape(1) - first, tile_dimensions));
      load_tile(views, points, first_place, first_centre, first, dimensions, tile);
#pragma unroll 4
      for (int dimension = 0; dimension < dimensions; ++dimension) {
        nearest.add_dimension(
            tile.points[dimension][threadIdx.x / warp_size],
            reinterpret_cast<const float2*>(tile.centres[dimension])[NearestCentres::lane()]);
      }
    }
    nearest.end_batch(first_centre);
  }
  return nearest.label();
}

/// Moves the warp's points whose label changed to their new clusters, and returns their number.
__device__ int move_points(const LloydViews& views, Index point, int previous, int label) {
  const int lane = NearestCentres::lane();
  const bool reports = lane % NearestCentres::lanes_per_point == 0 && label != previous;
  if (reports) atomicAdd(&views.sizes(label), 1);
  if (reports && previous >= 0) atomicAdd(&views.sizes(previous), -1);
  const unsigned moved = __ballot_sync(full_warp, reports);
  for (unsigned left = moved; left != 0; left &= left - 1) {
    const int source = __ffs(left) - 1;
    const int from = __shfl_sync(full_warp, previous, source);
    const int to = __shfl_sync(full_warp, label, source);
    const Index mover = __shfl_sync(full_warp, point, source);
    for (int dimension = lane; dimension < views.points.shape(1); dimension += warp_size) {
      const std::int64_t value = views.fixed_point(mover, dimension);
      atomic::add(views.sums(to, dimension), value);
      if (from >= 0) atomic::add(views.sums(from, dimension), -value);
    }
  }
  return __popc(moved);
}

/// Returns whether this thread met a watched cluster that is empty.
__device__ bool move_centres(const LloydViews& views, Index watched_clusters) {
  bool emptied = false;
  constexpr unsigned batch = 9;  // One batch covers all the sums of 64 textons.
  const auto dimensions = static_cast<unsigned>(views.sums.shape(1));
  const auto entries = static_cast<unsigned>(views.sums.size());
  for (unsigned first = threadIdx.x; first < entries; first += batch * threads) {
    std::int64_t sums[batch];
    std::int32_t sizes[batch];
    double scales[batch];
    DAMASCENE_UNROLL
    for (unsigned i = 0; i < batch; ++i) {
      const unsigned entry = min(first + i * threads, entries - 1);
      sums[i] = __ldcg(views.sums.data() + entry);
      sizes[i] = __ldcg(views.sizes.data() + entry / dimensions);
      scales[i] = views.scales[entry % dimensions];
    }
    DAMASCENE_UNROLL
    for (unsigned i = 0; i < batch; ++i) {
      const unsigned entry = first + i * threads;
      emptied |= entry < entries && sizes[i] == 0 && entry / dimensions < watched_clusters;
      if (entry < entries && sizes[i] > 0) {
        views.centres(entry % dimensions, entry / dimensions) =
            LloydViews::mean(sums[i], sizes[i], scales[i]);
      }
    }
  }
  return emptied;
}

struct Progress {
  std::uint32_t finished_blocks;
  std::int32_t round_has_ended;
};

__global__ void __launch_bounds__(threads, LloydStepPlan::blocks_per_multiprocessor)
    lloyd_step(const __grid_constant__ LloydViews views, const __grid_constant__ LloydRound round,
               Index iteration, PointList list) {
  __shared__ Tile tile;
  __shared__ int block_changes;
  __shared__ bool is_last_block;
  Progress& progress = *reinterpret_cast<Progress*>(views.scratch);
  if (progress.round_has_ended != 0) return;
  if (threadIdx.x == 0) block_changes = 0;

  const Selection points{list.indices, list.indices != nullptr ? *list.count : round.points};
  for (Index first = Index{blockIdx.x} * block_points; first < points.count;
       first += Index{gridDim.x} * block_points) {
    const Index place = first + threadIdx.x / NearestCentres::lanes_per_point;
    const Index point = points[place];
    const int previous = place < points.count ? views.labels(point) : 0;
    const int found = find_nearest(views, points, first, tile);
    const int label = place < points.count ? found : previous;
    const int moved = move_points(views, point, previous, label);
    if (label != previous) views.labels(point) = label;
    if (NearestCentres::lane() == 0 && moved > 0) atomicAdd(&block_changes, moved);
  }

  // The block that finishes last moves the centres, which saves a launch per iteration.
  __syncthreads();
  if (threadIdx.x == 0) {
    if (block_changes > 0) atomicAdd(&round.changes(iteration), block_changes);
    __threadfence();
    is_last_block = atomicInc(&progress.finished_blocks, gridDim.x - 1) == gridDim.x - 1;
    if (is_last_block) __threadfence();
  }
  __syncthreads();
  if (!is_last_block) return;
  if (move_centres(views, round.watched_clusters) || __ldcg(&round.changes(iteration)) == 0)
    progress.round_has_ended = 1;
}

}  // namespace

void run_round(Context& context, const LloydViews& views, const LloydRound& round) {
  const DeviceLimits& limits = limits_of(context);
  if (const auto plan = plan_resident_rounds(round.points, views.points.shape(1),
                                             views.sizes.size(), limits.multiprocessors, limits)) {
    const View<std::int32_t, 2> changes(round.changes.data(), {1, round.changes.size()},
                                        Memory::device);
    if (run_resident_rounds(context, *plan, views,
                            {round.points, changes, round.watched_clusters, false}))
      return;
  }
  const LaunchPlan step_plan = LloydStepPlan::make(round.points, limits);
  std::optional<Sieve> sieve;
  if (round.may_copy_points && round.changes.size() > 1) sieve.emplace(context, views, round);
  const std::int32_t* has_ended = &reinterpret_cast<Progress*>(views.scratch)->round_has_ended;
  for (Index iteration = 0; iteration < round.changes.size(); ++iteration) {
    const PointList list = sieve ? sieve->sift(context, iteration, has_ended) : PointList{};
    launch(context, step_plan, lloyd_step, views, round, iteration, list);
  }
  executor_of(context).fill(views.scratch, 0, sizeof(Progress));
}

void run_doubling_rounds(Context& context, const LloydViews& views, View<std::int32_t, 2> changes) {
  const DeviceLimits& limits = limits_of(context);
  const auto [points, dimensions] = views.points.shape();
  // These rounds mostly wait, so they leave as much of the GPU as they can to other streams.
  for (int divisor = 4; divisor > 0; --divisor) {
    const auto plan = plan_resident_rounds(points, dimensions, views.sizes.size(),
                                           divide_up(limits.multiprocessors, divisor), limits);
    if (plan && run_resident_rounds(context, *plan, views, {points, changes, 0, true})) return;
  }
  run_round_by_round(context, views, changes);
}

}  // namespace damascene::detail::cuda
