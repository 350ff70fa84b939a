// This kernel runs whole rounds. Each block keeps its points and its own copy of the centres.
//
// The sums are kept as two halves, to which iterations add in turn. While fast blocks add to one,
// slow ones can still read the other, so an iteration needs only one grid barrier.
#include <cooperative_groups.h>

#include "core/atomics.hpp"
#include "nearest.cuh"
#include "screen.cuh"

namespace damascene::detail::cuda {
namespace {

/// A `Tally` points to each cluster's sums and member count.
struct Tally {
  std::int64_t* sums;
  std::int32_t* sizes;
};

/// Shared memory has no atomic addition of 64 bits, so this carries from one word to the next.
__device__ void add_in_block(std::int64_t& sum, std::uint64_t value) {
  auto* words = reinterpret_cast<unsigned*>(&sum);
  const auto low = static_cast<unsigned>(value);
  const bool carries = atomicAdd(words, low) + low < low;
  atomicAdd(words + 1, static_cast<unsigned>(value >> 32) + carries);
}

/// Gives what `LloydViews::mean` does. A division has a branch for extreme values, which cannot
/// occur here, and would keep a thread's several means from overlapping.
__device__ float mean(std::int64_t sum, double divisor) {
  double inverse = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(divisor));
  for (int step = 0; step < 2; ++step) inverse = fma(inverse, fma(-divisor, inverse, 1.0), inverse);
  const double quotient = static_cast<double>(sum) * inverse;
  return static_cast<float>(
      fma(fma(-divisor, quotient, static_cast<double>(sum)), inverse, quotient));
}

class ResidentBlock {
 public:
  __device__ ResidentBlock(const LloydViews& views, const ResidentRounds& rounds,
                           const ResidentLayout& layout)
      : views_(views),
        rounds_(rounds),
        layout_(layout),
        entries_(layout.clusters * layout.dimensions) {}

  /// Returns the largest magnitude among the block's points.
  __device__ float load() const {
    const int dimensions = layout_.dimensions;
    if (threadIdx.x == 0) counters() = {};
    __syncthreads();
    float magnitude = 0;
#pragma unroll 8
    for (int entry = threadIdx.x; entry < layout_.slots * dimensions; entry += threads) {
      const int slot = entry / dimensions;
      const float coordinate =
          __ldg(&views_.points(min(point_in(slot), rounds_.points - 1), entry % dimensions));
      value(slot, entry % dimensions) = coordinate;
      magnitude = fmaxf(magnitude, fabsf(coordinate));
    }
    atomicMax(&counters().magnitude_bits, __float_as_uint(magnitude));
    for (int slot = threadIdx.x; slot < layout_.slots; slot += threads)
      labels()[slot] = views_.labels(min(point_in(slot), rounds_.points - 1));
    const int padded = layout_.padded_clusters();
    for (int entry = threadIdx.x; entry < dimensions * padded; entry += threads)
      centre(entry / padded, entry % padded) = views_.centres.data()[entry];
    for (int entry = threadIdx.x; entry < entries_; entry += threads) {
      other_sums()[entry] = views_.sums.data()[entry];
      own_changes().sums[entry] = 0;
      if (entry < dimensions) scales()[entry] = views_.scales[entry];
      if (entry >= layout_.clusters) continue;
      sizes_in(1)[entry] = views_.sizes.data()[entry];
      sizes_in(0)[entry] = own_changes().sizes[entry] = 0;
    }
    __syncthreads();
    return __uint_as_float(counters().magnitude_bits);
  }

  /// Does the work of `SeedEmptyCentres`.
  __device__ void seed_empty_centres(Index first_new_point) const {
    const auto is_empty = [&](int cluster) { return size_of(cluster) == 0; };
    for (int entry = threadIdx.x; entry < entries_; entry += threads) {
      const int cluster = entry / layout_.dimensions, dimension = entry % layout_.dimensions;
      if (!is_empty(cluster)) continue;
      Index point = first_new_point;
      for (int earlier = 0; earlier < cluster; ++earlier) point += is_empty(earlier);
      centre(dimension, cluster) = views_.points(point, dimension);
    }
    __syncthreads();
  }

  /// Returns how many of the leading slots hold one of the first `points`.
  __device__ int slots_of(Index points) const {
    const auto before = static_cast<int>(points - point_in(0));
    const int per_turn = gridDim.x * points_per_warp;
    return before <= 0
               ? 0
               : before / per_turn * points_per_warp + min(before % per_turn, points_per_warp);
  }

  /// Labels the leading `slots`, and lists those whose label changed.
  __device__ void assign(const Screen& screen, int slots) const {
    const bool screens = layout_.has_screen() && slots > 2 * warps;
    if (screens) {
      screen.round_centres();
      __syncthreads();
      for (int first = warp() * layout_.tile; first < slots; first += warps * layout_.tile) {
        screen.label_tile(first, [&](int slot, int label) {
          if (slot >= slots) return;
          if (label != Screen::doubtful) return relabel(slot, label);
          doubtful()[atomicAdd(&counters().doubtful, 1)] = slot;
        });
      }
      __syncthreads();
    }
    const int count = screens ? counters().doubtful : slots;
    const auto slot_at = [&](int index) { return screens ? doubtful()[index] : index; };
    count <= 2 * warps ? assign_singly(count, slot_at) : assign_in_fours(count, slot_at);
    __syncthreads();
  }

  /// Adds the listed moves to one half of the sums, and their number to `changes`.
  __device__ void move_points(int which, std::int32_t& changes) const {
    const int count = counters().moves, dimensions = layout_.dimensions;
    const Tally own = own_changes(), shared = half(which);
    for (int entry = threadIdx.x; entry < count * dimensions; entry += threads) {
      const auto [slot, from] = moves()[entry / dimensions];
      const int dimension = entry % dimensions, to = labels()[slot];
      const std::int64_t coordinate = llrint(value(slot, dimension) * scales()[dimension]);
      add_in_block(own.sums[to * dimensions + dimension], coordinate);
      if (from >= 0) add_in_block(own.sums[from * dimensions + dimension], -coordinate);
      if (dimension == 0) atomicAdd(own.sizes + to, 1);
      if (dimension == 0 && from >= 0) atomicAdd(own.sizes + from, -1);
    }
    __syncthreads();
    if (threadIdx.x == 0) counters().moves = counters().doubtful = 0;
    if (count == 0) return;
    if (threadIdx.x == 0) atomicAdd(&changes, count);
    for (int entry = threadIdx.x; entry < entries_; entry += threads) {
      if (own.sums[entry] != 0) atomic::add(shared.sums[entry], own.sums[entry]);
      own.sums[entry] = 0;
      if (entry >= layout_.clusters || own.sizes[entry] == 0) continue;
      atomicAdd(shared.sizes + entry, own.sizes[entry]);
      own.sizes[entry] = 0;
    }
  }

  /// Returns whether the round goes on.
  __device__ bool move_centres(int which, const std::int32_t& changes) const {
    constexpr int batch = 3;
    const Tally fresh = half(which);
    std::int64_t sums[batch];
    const auto load_sums = [&](int first) {
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i)
        sums[i] = __ldcg(fresh.sums + min(first + i * threads, entries_ - 1));
    };
    load_sums(threadIdx.x);
    // All blocks read these few lines at once, so each must ask for them only once.
    bool ends = threadIdx.x == threads - 1 && __ldcg(&changes) == 0;
    for (int cluster = threadIdx.x; cluster < layout_.clusters; cluster += threads) {
      sizes_in(which)[cluster] = __ldcg(fresh.sizes + cluster);
      ends |= size_of(cluster) == 0 && cluster < rounds_.watched_clusters;
    }
    const bool goes_on = __syncthreads_or(ends) == 0;
    for (int first = threadIdx.x; first < entries_; first += batch * threads) {
      if (first >= batch * threads) load_sums(first);
      float means[batch];
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i) {
        // A thread without an entry must not read one that another is about to write.
        const int entry = first + i * threads < entries_ ? first + i * threads : first;
        means[i] = mean(sums[i] + other_sums()[entry],
                        size_of(entry / layout_.dimensions) * scales()[entry % layout_.dimensions]);
      }
      DAMASCENE_UNROLL
      for (int i = 0; i < batch; ++i) {
        const int entry = first + i * threads, cluster = entry / layout_.dimensions;
        if (entry >= entries_) break;
        if (size_of(cluster) > 0) centre(entry % layout_.dimensions, cluster) = means[i];
        other_sums()[entry] = sums[i];
      }
    }
    __syncthreads();
    return goes_on;
  }

  /// Writes the results back and merges the sums' two halves, which no block may still be reading.
  __device__ void store() const {
    for (int slot = threadIdx.x; slot < layout_.slots; slot += threads) {
      if (point_in(slot) < rounds_.points) views_.labels(point_in(slot)) = labels()[slot];
    }
    for (int entry = blockIdx.x * blockDim.x + threadIdx.x; entry < entries_;
         entry += gridDim.x * blockDim.x) {
      const int cluster = entry / layout_.dimensions;
      const int dimension = entry % layout_.dimensions;
      views_.centres(dimension, cluster) = centre(dimension, cluster);
      half(1).sums[entry] = __ldcg(half(1).sums + entry) + __ldcg(half(0).sums + entry);
      half(0).sums[entry] = 0;
      if (dimension > 0) continue;
      half(1).sizes[cluster] = size_of(cluster);
      half(0).sizes[cluster] = 0;
    }
  }

 private:
  static constexpr int threads = ResidentLayout::threads, warps = threads / warp_size;

  struct Move {
    std::int16_t slot, from;
  };
  struct Counters {
    int moves, doubtful;
    unsigned magnitude_bits;
  };

  /// With few points the time is one warp's, so each takes a single point.
  template <class SlotAt>
  __device__ void assign_singly(int count, const SlotAt& slot_at) const {
    const int lane = NearestCentres::lane();
#pragma unroll 1
    for (int index = warp(); index < count; index += warps) {
      const float* point = &value(slot_at(index), 0);
      unsigned long long best = ~0ULL;
      for (int batch = 0; batch < layout_.clusters; batch += centre_batch) {
        float distances[2] = {};
#pragma unroll 17
        for (int dimension = 0; dimension < layout_.dimensions; ++dimension) {
          const float own = point[dimension * layout_.point_pitch()];
          const float2 two = reinterpret_cast<const float2*>(&centre(dimension, batch))[lane];
          distances[0] = fmaf(own - two.x, own - two.x, distances[0]);
          distances[1] = fmaf(own - two.y, own - two.y, distances[1]);
        }
        for (int i = 0; i < 2; ++i)
          best = min(best, NearestCentres::key_of(distances[i], batch + 2 * lane + i));
      }
      for (int distance = warp_size / 2; distance > 0; distance /= 2)
        best = min(best, __shfl_xor_sync(full_warp, best, distance));
      if (lane == 0) relabel(slot_at(index), static_cast<int>(best & 0xffffffffU));
    }
  }

  template <class SlotAt>
  __device__ void assign_in_fours(int count, const SlotAt& slot_at) const {
    const int lane = NearestCentres::lane();
    for (int first = warp() * points_per_warp; first < count; first += warps * points_per_warp) {
      const float* points[points_per_warp];
      DAMASCENE_UNROLL
      for (int i = 0; i < points_per_warp; ++i)
        points[i] = &value(slot_at(min(first + i, count - 1)), 0);
      NearestCentres nearest;
      for (int batch = 0; batch < layout_.clusters; batch += centre_batch) {
#pragma unroll 6
        for (int dimension = 0; dimension < layout_.dimensions; ++dimension) {
          const int at = dimension * layout_.point_pitch();
          nearest.add_dimension({points[0][at], points[1][at], points[2][at], points[3][at]},
                                reinterpret_cast<const float2*>(&centre(dimension, batch))[lane]);
        }
        nearest.end_batch(batch);
      }
      const int label = nearest.label(), index = first + lane / NearestCentres::lanes_per_point;
      if (lane % NearestCentres::lanes_per_point == 0 && index < count)
        relabel(slot_at(index), label);
    }
  }

  __device__ void relabel(int slot, int label) const {
    if (labels()[slot] == label) return;
    moves()[atomicAdd(&counters().moves, 1)] = {static_cast<std::int16_t>(slot),
                                                static_cast<std::int16_t>(labels()[slot])};
    labels()[slot] = label;
  }

  static __device__ int warp() {
    return threadIdx.x / warp_size;
  }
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
    return shared_at<float>(layout_.points_at())[dimension * layout_.point_pitch() + slot];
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
  __device__ std::int32_t size_of(int cluster) const {
    return sizes_in(0)[cluster] + sizes_in(1)[cluster];
  }
  __device__ Tally own_changes() const {
    return {shared_at<std::int64_t>(layout_.sum_changes_at()), sizes_in(2)};
  }
  __device__ Move* moves() const {
    return shared_at<Move>(layout_.moves_at());
  }
  __device__ std::int16_t* doubtful() const {
    return shared_at<std::int16_t>(layout_.doubtful_at());
  }
  __device__ Counters& counters() const {
    return *shared_at<Counters>(layout_.counters_at());
  }

  const LloydViews& views_;
  const ResidentRounds& rounds_;
  const ResidentLayout& layout_;
  int entries_;
};

/// Most instructions find places, so a kernel that knows its sizes is much faster. A 0 is unknown.
template <int Dimensions, int Clusters>
__global__ void __launch_bounds__(ResidentLayout::threads, 1)
    resident_rounds(const __grid_constant__ LloydViews views,
                    const __grid_constant__ ResidentRounds rounds, const ResidentLayout given) {
  const ResidentLayout layout{Dimensions > 0 ? Dimensions : given.dimensions,
                              Clusters > 0 ? Clusters : given.clusters, given.slots};
  const ResidentBlock block(views, rounds, layout);
  const Screen screen(layout, block.load());
  Index seen = 0;
  for (int round = 0, half = 1; round < rounds.changes.shape(0); ++round) {
    if (rounds.seeds_empty_centres) block.seed_empty_centres(seen);
    seen = rounds.points >> (rounds.changes.shape(0) - 1 - round);
    const int slots = block.slots_of(seen);
    for (int iteration = 0; iteration < rounds.changes.shape(1); ++iteration) {
      std::int32_t& changes = rounds.changes(round, iteration);
      half = 1 - half;
      block.assign(screen, slots);
      block.move_points(half, changes);
      cooperative_groups::this_grid().sync();
      if (!block.move_centres(half, changes)) break;
    }
  }
  cooperative_groups::this_grid().sync();
  block.store();
}

}  // namespace

bool run_resident_rounds(Context& context, const ResidentPlan& plan, const LloydViews& views,
                         const ResidentRounds& rounds) {
  // These are the sizes of gPb's textons.
  constexpr int filters = 34, textons = 64;
  const ResidentLayout& layout = plan.layout;
  const auto kernel = layout.dimensions != filters ? resident_rounds<0, 0>
                      : layout.clusters != textons ? resident_rounds<filters, 0>
                                                   : resident_rounds<filters, textons>;
  return launch(context, plan.launch, kernel, views, rounds, layout);
}

}  // namespace damascene::detail::cuda
