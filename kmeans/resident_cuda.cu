// This kernel runs a whole round. Each block keeps its points and its own copy of the centres.
//
// The sums are kept as two halves, to which iterations add in turn. While fast blocks add to one,
// slow ones can still read the other, so an iteration needs only one grid barrier.
#include <cooperative_groups.h>

#include "nearest.cuh"

namespace damascene::detail::cuda {
namespace {

class ResidentBlock {
 public:
  __device__ ResidentBlock(const LloydViews& views, const LloydRound& round,
                           const ResidentLayout& layout)
      : views_(views),
        round_(round),
        layout_(layout),
        entries_(layout.clusters * layout.dimensions) {}

  __device__ void load() const {
    const int dimensions = layout_.dimensions;
    const int slots = layout_.groups * points_per_warp;
#pragma unroll 4
    for (int entry = threadIdx.x; entry < slots * dimensions; entry += blockDim.x) {
      const int slot = entry / dimensions;
      value(slot, entry % dimensions) =
          views_.points(smaller(point_in(slot), round_.points - 1), entry % dimensions);
    }
    for (int slot = threadIdx.x; slot < slots; slot += blockDim.x)
      labels()[slot] = views_.labels(smaller(point_in(slot), round_.points - 1));
    const auto padded = static_cast<int>(views_.centres.shape(1));
    for (int entry = threadIdx.x; entry < dimensions * padded; entry += blockDim.x)
      centre(entry / padded, entry % padded) = views_.centres.data()[entry];
    for (int entry = threadIdx.x; entry < entries_; entry += blockDim.x) {
      other_sums()[entry] = views_.sums.data()[entry];
      if (entry < dimensions) scales()[entry] = views_.scales[entry];
      if (entry < layout_.clusters) sizes_in(1)[entry] = views_.sizes.data()[entry];
    }
    if (threadIdx.x == 0) changes() = 0;
    __syncthreads();
  }

  __device__ void assign(int iteration) const {
    const int lane = NearestCentres::lane();
    const int dimensions = layout_.dimensions;
    const int pitch = layout_.centre_pitch() / 2;
    int moved = 0;
    for (int group = threadIdx.x / warp_size; group < layout_.groups;
         group += blockDim.x / warp_size) {
      const int first_slot = group * points_per_warp;
      const auto* points = reinterpret_cast<const float4*>(&value(first_slot, 0));
      NearestCentres nearest;
      for (int first = 0; first < layout_.clusters; first += centre_batch) {
        const auto* centres = reinterpret_cast<const float2*>(&centre(0, first)) + lane;
#pragma unroll 8
        for (int dimension = 0; dimension < dimensions; ++dimension)
          nearest.add_dimension(points[dimension], centres[dimension * pitch]);
        nearest.end_batch(first);
      }
      const int slot = first_slot + lane / NearestCentres::lanes_per_point;
      const int previous = labels()[slot];
      const int found = nearest.label();
      const int label = point_in(slot) < round_.points ? found : previous;
      moved += half(iteration % 2)
                   .move_points(previous, label, dimensions, [&](int point, int dimension) {
                     return llrint(value(first_slot + point, dimension) * scales()[dimension]);
                   });
      __syncwarp();
      if (lane % NearestCentres::lanes_per_point == 0) labels()[slot] = label;
    }
    if (lane == 0 && moved > 0) atomicAdd(&changes(), moved);
    __syncthreads();
    if (threadIdx.x == 0 && changes() > 0)
      atomicAdd(&round_.changes(iteration), atomicExch(&changes(), 0));
  }

  /// Returns whether the round goes on.
  __device__ bool move_centres(int iteration) const {
    constexpr int batch = 3;
    const Tally fresh = half(iteration % 2);
    bool ends = __ldcg(&round_.changes(iteration)) == 0;
    for (int first = threadIdx.x; first < entries_; first += batch * blockDim.x) {
      std::int64_t sums[batch];
      std::int32_t sizes[batch];
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int entry = smaller(first + i * static_cast<int>(blockDim.x), entries_ - 1);
        sums[i] = __ldcg(fresh.sums + entry);
        sizes[i] = __ldcg(fresh.sizes + entry / layout_.dimensions);
      }
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int entry = first + i * blockDim.x;
        if (entry >= entries_) break;
        const int cluster = entry / layout_.dimensions;
        const int dimension = entry % layout_.dimensions;
        const std::int32_t size = sizes[i] + sizes_in(1 - iteration % 2)[cluster];
        if (size > 0)
          centre(dimension, cluster) =
              LloydViews::mean(sums[i] + other_sums()[entry], size, scales()[dimension]);
        ends |= size == 0 && cluster < round_.watched_clusters;
        other_sums()[entry] = sums[i];
        if (dimension == 0) sizes_in(iteration % 2)[cluster] = sizes[i];
      }
    }
    return __syncthreads_or(ends) == 0;
  }

  /// Writes the results back and merges the sums' two halves, which no block may still be reading.
  __device__ void store() const {
    for (int slot = threadIdx.x; slot < layout_.groups * points_per_warp; slot += blockDim.x) {
      if (point_in(slot) < round_.points) views_.labels(point_in(slot)) = labels()[slot];
    }
    for (int entry = blockIdx.x * blockDim.x + threadIdx.x; entry < entries_;
         entry += gridDim.x * blockDim.x) {
      const int cluster = entry / layout_.dimensions;
      const int dimension = entry % layout_.dimensions;
      views_.centres(dimension, cluster) = centre(dimension, cluster);
      half(1).sums[entry] = __ldcg(half(1).sums + entry) + __ldcg(half(0).sums + entry);
      half(0).sums[entry] = 0;
      if (dimension > 0) continue;
      half(1).sizes[cluster] = sizes_in(0)[cluster] + sizes_in(1)[cluster];
      half(0).sizes[cluster] = 0;
    }
  }

 private:
  /// Returns one half of the sums. Half 0, which the first iteration adds to, is the scratch,
  /// because other blocks may still be loading the sums.
  __device__ Tally half(int which) const {
    if (which == 1) return {views_.sums.data(), views_.sizes.data()};
    return {views_.scratch, reinterpret_cast<std::int32_t*>(views_.scratch + entries_)};
  }
  /// Returns a slot's point. Groups go to the blocks round-robin, because points that are new to a
  /// round cost more than old ones.
  __device__ Index point_in(int slot) const {
    return (Index{slot / points_per_warp} * gridDim.x + blockIdx.x) * points_per_warp +
           slot % points_per_warp;
  }
  __device__ float& value(int slot, int dimension) const {
    return shared_at<float>(
        layout_.points_at())[(slot / points_per_warp * layout_.dimensions + dimension) *
                                 points_per_warp +
                             slot % points_per_warp];
  }
  __device__ float& centre(int dimension, int cluster) const {
    return shared_at<float>(layout_.centres_at())[dimension * layout_.centre_pitch() + cluster];
  }
  __device__ std::int32_t* labels() const {
    return shared_at<std::int32_t>(layout_.labels_at());
  }
  __device__ double* scales() const {
    return shared_at<double>(layout_.scales_at());
  }
  /// Returns this block's copy of the half that the running iteration does not add to.
  __device__ std::int64_t* other_sums() const {
    return shared_at<std::int64_t>(layout_.sums_at());
  }
  __device__ std::int32_t* sizes_in(int which) const {
    return shared_at<std::int32_t>(layout_.sizes_at()) + which * layout_.clusters;
  }
  __device__ std::int32_t& changes() const {
    return *shared_at<std::int32_t>(layout_.changes_at());
  }

  const LloydViews& views_;
  const LloydRound& round_;
  const ResidentLayout& layout_;
  int entries_;
};

__global__ void __launch_bounds__(ResidentLayout::threads, 1)
    resident_round(const __grid_constant__ LloydViews views,
                   const __grid_constant__ LloydRound round,
                   const __grid_constant__ ResidentLayout layout) {
  const ResidentBlock block(views, round, layout);
  block.load();
  for (int iteration = 0; iteration < round.changes.size(); ++iteration) {
    block.assign(iteration);
    cooperative_groups::this_grid().sync();
    if (!block.move_centres(iteration)) break;
  }
  cooperative_groups::this_grid().sync();
  block.store();
}

}  // namespace

void run_resident_round(Context& context, const ResidentPlan& plan, const LloydViews& views,
                        const LloydRound& round) {
  launch(context, plan.launch, resident_round, views, round, plan.layout);
}

}  // namespace damascene::detail::cuda
