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

/// The lanes share out the centres, so even a few points keep a warp busy.
__device__ void find_nearest(const LloydViews& views, const Index (&points)[points_per_warp],
                             int lane, int (&nearest)[points_per_warp]) {
  const auto dimensions = static_cast<int>(views.points.shape(1));
  const auto padded_clusters = static_cast<int>(views.centres.shape(1));
  const float* rows[points_per_warp];
  unsigned long long best[points_per_warp];
  DAMASCENE_UNROLL
  for (int i = 0; i < points_per_warp; ++i) {
    rows[i] = &views.points(points[i], 0);
    best[i] = ~0ULL;
  }
  for (int first = lane; first < padded_clusters; first += centre_batch) {
    float distances[points_per_warp][2] = {};
#pragma unroll 4
    for (int dimension = 0; dimension < dimensions; ++dimension) {
      const float* centres = views.centres.data() + Index{dimension} * padded_clusters + first;
      const float pair[2] = {centres[0], centres[warp_size]};
      DAMASCENE_UNROLL
      for (int i = 0; i < points_per_warp; ++i) {
        const float value = rows[i][dimension * views.points.stride(1)];
        DAMASCENE_UNROLL
        for (int half = 0; half < 2; ++half) {
          distances[i][half] = fmaf(value - pair[half], value - pair[half], distances[i][half]);
        }
      }
    }
    DAMASCENE_UNROLL
    for (int i = 0; i < points_per_warp; ++i) {
      DAMASCENE_UNROLL
      for (int half = 0; half < 2; ++half) {
        const unsigned long long distance_bits = __float_as_uint(distances[i][half]);
        best[i] = smaller(best[i], distance_bits << 32 | (first + half * warp_size));
      }
    }
  }
  DAMASCENE_UNROLL
  for (int i = 0; i < points_per_warp; ++i) {
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      best[i] = smaller(best[i], __shfl_xor_sync(full_warp, best[i], distance));
    }
    nearest[i] = static_cast<int>(best[i] & 0xffffffffU);
  }
}

__device__ void relabel(const LloydViews& views, Index point, int previous, int label, int lane) {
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

__global__ void __launch_bounds__(LloydPlan::threads)
    lloyd_step_kernel(const __grid_constant__ LloydViews views, LloydStep step) {
  __shared__ int block_changes;
  __shared__ bool is_last_block;
  if (step.previous_changes != nullptr && *step.previous_changes == 0) return;
  if (threadIdx.x == 0) block_changes = 0;
  __syncthreads();

  const int lane = threadIdx.x % warp_size;
  const Index warp = (Index{blockIdx.x} * blockDim.x + threadIdx.x) / warp_size;
  const Index stride = Index{gridDim.x} * blockDim.x / warp_size * points_per_warp;
  for (Index first = warp * points_per_warp; first < step.points; first += stride) {
    Index points[points_per_warp];
    int previous[points_per_warp];
    int nearest[points_per_warp];
    DAMASCENE_UNROLL
    for (int i = 0; i < points_per_warp; ++i) {
      points[i] = smaller(first + i, step.points - 1);
      previous[i] = views.labels(points[i]);
    }
    find_nearest(views, points, lane, nearest);
    __syncwarp();
    DAMASCENE_UNROLL
    for (int i = 0; i < points_per_warp; ++i) {
      if (first + i >= step.points || nearest[i] == previous[i]) continue;
      relabel(views, points[i], previous[i], nearest[i], lane);
      if (lane == 0) atomicAdd(&block_changes, 1);
    }
  }

  // The block that finishes last moves the centres, which saves a launch per iteration.
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    if (block_changes > 0) atomicAdd(step.changes, block_changes);
    is_last_block = atomicInc(views.finished_blocks, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last_block) return;
  __threadfence();
  const auto dimensions = static_cast<unsigned>(views.sums.shape(1));
  const auto entries = static_cast<unsigned>(views.sums.size());
#pragma unroll 4
  for (unsigned entry = threadIdx.x; entry < entries; entry += LloydPlan::threads) {
    const unsigned cluster = entry / dimensions;
    views.move_centre(cluster, entry % dimensions, __ldcg(views.sums.data() + entry),
                      __ldcg(views.sizes.data() + cluster));
  }
}

}  // namespace

void lloyd_step(Context& context, const LloydViews& views, const LloydStep& step) {
  launch(context, LloydPlan::make(step.points, limits_of(context)), lloyd_step_kernel, views, step);
}

}  // namespace damascene::detail::cuda
