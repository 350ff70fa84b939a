#include "core/for_each.cuh"
#include "kmeans/lloyd.hpp"
#include "kmeans/seeding_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_MAXIMA(ColumnMagnitude);
DAMASCENE_INSTANTIATE_MAXIMA(BidForCentre);
DAMASCENE_INSTANTIATE_FOR_EACH(PlaceCentre);

namespace {

constexpr int points_per_warp = LloydPlan::points_per_warp;
static_assert(centre_batch == 2 * warp_size);

constexpr int threads = LloydPlan::threads;
constexpr int block_points = threads / warp_size * points_per_warp;
constexpr int tile_dimensions = 40;

/// Small problems are all latency, so a block fetches a whole tile with one round of loads.
struct Tile {
  float centres[tile_dimensions][centre_batch];
  float4 points[tile_dimensions][block_points / points_per_warp + 1];
};

__device__ void load_tile(const LloydViews& views, Index first_point, Index end_point,
                          int first_centre, int first_dimension, int dimensions, Tile& tile) {
  constexpr int centre_turns = tile_dimensions * centre_batch / threads;
  constexpr int point_turns = tile_dimensions * block_points / threads;
  float centres[centre_turns];
  float values[point_turns];
  DAMASCENE_UNROLL
  for (int turn = 0; turn < centre_turns; ++turn) {
    const int entry = turn * threads + threadIdx.x;
    centres[turn] = views.centres(first_dimension + smaller(entry / centre_batch, dimensions - 1),
                                  first_centre + entry % centre_batch);
  }
  DAMASCENE_UNROLL
  for (int turn = 0; turn < point_turns; ++turn) {
    const int entry = turn * threads + threadIdx.x;
    values[turn] = views.points(smaller(first_point + entry / tile_dimensions, end_point - 1),
                                first_dimension + smaller(entry % tile_dimensions, dimensions - 1));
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

/// For this warp's points among the block's. The lanes share out the centres.
__device__ void find_nearest(const LloydViews& views, Index first_point, Index end_point,
                             Tile& tile, int (&nearest)[points_per_warp]) {
  const int lane = threadIdx.x % warp_size;
  unsigned long long best[points_per_warp] = {~0ULL, ~0ULL, ~0ULL, ~0ULL};
  for (int first_centre = 0; first_centre < views.centres.shape(1); first_centre += centre_batch) {
    float distances[points_per_warp][2] = {};
    for (int first = 0; first < views.points.shape(1); first += tile_dimensions) {
      const auto dimensions =
          static_cast<int>(smaller(views.points.shape(1) - first, tile_dimensions));
      load_tile(views, first_point, end_point, first_centre, first, dimensions, tile);
#pragma unroll 4
      for (int dimension = 0; dimension < dimensions; ++dimension) {
        const float4 four = tile.points[dimension][threadIdx.x / warp_size];
        const float values[points_per_warp] = {four.x, four.y, four.z, four.w};
        DAMASCENE_UNROLL
        for (int i = 0; i < 2 * points_per_warp; ++i) {
          const float difference =
              values[i / 2] - tile.centres[dimension][i % 2 * warp_size + lane];
          distances[i / 2][i % 2] = fmaf(difference, difference, distances[i / 2][i % 2]);
        }
      }
    }
    DAMASCENE_UNROLL
    for (int i = 0; i < 2 * points_per_warp; ++i) {
      const unsigned long long distance_bits = __float_as_uint(distances[i / 2][i % 2]);
      best[i / 2] =
          smaller(best[i / 2], distance_bits << 32 | (first_centre + i % 2 * warp_size + lane));
    }
  }
  DAMASCENE_UNROLL
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    DAMASCENE_UNROLL
    for (unsigned long long& key : best)
      key = smaller(key, __shfl_xor_sync(full_warp, key, distance));
  }
  DAMASCENE_UNROLL
  for (int i = 0; i < points_per_warp; ++i) nearest[i] = static_cast<int>(best[i] & 0xffffffffU);
}

__device__ void relabel(const LloydViews& views, Index point, int previous, int label) {
  const int lane = threadIdx.x % warp_size;
  const auto add = [&](int cluster, Index dimension, std::int64_t value) {
    atomicAdd(reinterpret_cast<unsigned long long*>(&views.sums(cluster, dimension)),
              static_cast<unsigned long long>(value));
  };
  for (Index dimension = lane; dimension < views.points.shape(1); dimension += warp_size) {
    const std::int64_t value = views.fixed_point(point, dimension);
    add(label, dimension, value);
    if (previous >= 0) add(previous, dimension, -value);
  }
  if (lane == 0) {
    views.labels(point) = label;
    atomicAdd(&views.sizes(label), 1);
    if (previous >= 0) atomicAdd(&views.sizes(previous), -1);
  }
}

__device__ void move_centres(const LloydViews& views) {
  constexpr unsigned batch = 9;  // All of 64 textons' sums at once.
  const auto dimensions = static_cast<unsigned>(views.sums.shape(1));
  const auto entries = static_cast<unsigned>(views.sums.size());
  for (unsigned first = threadIdx.x; first < entries; first += batch * threads) {
    std::int64_t sums[batch];
    std::int32_t sizes[batch];
    double scales[batch];
    DAMASCENE_UNROLL
    for (unsigned i = 0; i < batch; ++i) {
      const unsigned entry = smaller(first + i * threads, entries - 1);
      sums[i] = __ldcg(views.sums.data() + entry);
      sizes[i] = __ldcg(views.sizes.data() + entry / dimensions);
      scales[i] = views.scales[entry % dimensions];
    }
    DAMASCENE_UNROLL
    for (unsigned i = 0; i < batch; ++i) {
      const unsigned entry = first + i * threads;
      if (entry < entries && sizes[i] > 0) {
        views.centres(entry % dimensions, entry / dimensions) =
            LloydViews::mean(sums[i], sizes[i], scales[i]);
      }
    }
  }
}

__global__ void __launch_bounds__(threads, LloydPlan::blocks_per_multiprocessor)
    lloyd_step_kernel(const __grid_constant__ LloydViews views, LloydStep step) {
  __shared__ Tile tile;
  __shared__ int block_changes;
  __shared__ bool is_last_block;
  if (step.previous_changes != nullptr && *step.previous_changes == 0) return;
  if (threadIdx.x == 0) block_changes = 0;

  for (Index first = Index{blockIdx.x} * block_points; first < step.points;
       first += Index{gridDim.x} * block_points) {
    const Index own = first + threadIdx.x / warp_size * points_per_warp;
    int previous[points_per_warp];
    int nearest[points_per_warp];
    DAMASCENE_UNROLL
    for (int i = 0; i < points_per_warp; ++i)
      previous[i] = own + i < step.points ? views.labels(own + i) : 0;
    find_nearest(views, first, step.points, tile, nearest);
    DAMASCENE_UNROLL
    for (int i = 0; i < points_per_warp; ++i) {
      if (own + i >= step.points || nearest[i] == previous[i]) continue;
      relabel(views, own + i, previous[i], nearest[i]);
      if (threadIdx.x % warp_size == 0) atomicAdd(&block_changes, 1);
    }
  }

  // The block that finishes last moves the centres, which saves a launch per iteration.
  __syncthreads();
  if (threadIdx.x == 0) {
    if (block_changes > 0) atomicAdd(step.changes, block_changes);
    __threadfence();
    is_last_block = atomicInc(views.finished_blocks, gridDim.x - 1) == gridDim.x - 1;
    if (is_last_block) __threadfence();
  }
  __syncthreads();
  if (is_last_block) move_centres(views);
}

}  // namespace

void lloyd_step(Context& context, const LloydViews& views, const LloydStep& step) {
  launch(context, LloydPlan::make(step.points, limits_of(context)), lloyd_step_kernel, views, step);
}

}  // namespace damascene::detail::cuda
