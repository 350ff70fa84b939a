#include "core/launch.cuh"
#include "seeding.hpp"

namespace damascene::detail::cuda {
namespace {

/// This many neighbouring threads add up one column.
constexpr int adders = seeding_piece / seeding_columns;
constexpr int staged_dimensions = 32;

__device__ double sum_of_adders(double value) {
  for (int distance = adders / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(full_warp, value, distance);
  return value;
}

/// A block updates a piece's nearest distances, and sums its potentials.
__global__ void __launch_bounds__(seeding_piece)
    weigh_pieces(const __grid_constant__ SeedingStep step) {
  __shared__ float tile[staged_dimensions][seeding_piece + 1];
  __shared__ float4 columns[staged_dimensions][seeding_columns / 4];
  const auto [count, all_dimensions] = step.points.shape();
  const Index first = Index{blockIdx.x} * seeding_piece;
  float distances[seeding_columns] = {};
  for (Index from = 0; from < all_dimensions; from += staged_dimensions) {
    const auto dimensions = static_cast<unsigned>(min(all_dimensions - from, staged_dimensions));
    // The threads that read one point are a power of two, which spares each load a division.
    const int bits = 32 - __clz(dimensions - 1);
    const unsigned own = threadIdx.x & ((1U << bits) - 1);
    if (own < dimensions) {
#pragma unroll 8
      for (unsigned row = threadIdx.x >> bits; row < seeding_piece; row += seeding_piece >> bits)
        tile[own][row] = __ldg(&step.points(min(first + row, count - 1), from + own));
    }
    for (unsigned entry = threadIdx.x; entry < dimensions * seeding_columns; entry += seeding_piece)
      reinterpret_cast<float*>(columns)[entry] = step.columns[from * seeding_columns + entry];
    __syncthreads();
#pragma unroll 4
    for (unsigned dimension = 0; dimension < dimensions; ++dimension) {
      const float value = tile[dimension][threadIdx.x];
      DAMASCENE_UNROLL
      for (int quad = 0; quad < seeding_columns / 4; ++quad) {
        const float4 four = columns[dimension][quad];
        const float differences[] = {value - four.x, value - four.y, value - four.z,
                                     value - four.w};
        DAMASCENE_UNROLL
        for (int i = 0; i < 4; ++i)
          distances[4 * quad + i] = fmaf(differences[i], differences[i], distances[4 * quad + i]);
      }
    }
    __syncthreads();
  }

  float nearest = 0;
  if (const Index point = first + threadIdx.x; point < count) {
    nearest = step.cluster > 0 ? min(step.nearest[point], distances[0]) : distances[0];
    step.nearest[point] = nearest;
  }
  DAMASCENE_UNROLL
  for (int column = 0; column < seeding_columns; ++column)
    tile[column][threadIdx.x] = min(distances[column], nearest);
  __syncthreads();
  const int column = threadIdx.x / adders, adder = threadIdx.x % adders;
  double sum = 0;
  DAMASCENE_UNROLL
  for (int row = 0; row < seeding_piece; row += adders) sum += tile[column][row + adder];
  sum = sum_of_adders(sum);
  if (adder == 0) step.potentials(column, blockIdx.x) = sum;
}

/// Returns the highest of the block's bids. `highest` must be 0.
__device__ std::uint64_t highest_bid(unsigned long long bid, unsigned long long& highest) {
  for (int distance = warp_size / 2; distance > 0; distance /= 2)
    bid = max(bid, __shfl_xor_sync(full_warp, bid, distance));
  if (threadIdx.x % warp_size == 0) atomicMax(&highest, bid);
  __syncthreads();
  return highest;
}

/// Every block finds the best candidate, and fills one of the next step's columns.
__global__ void __launch_bounds__(seeding_piece)
    choose_centre(const __grid_constant__ SeedingStep step) {
  __shared__ double totals[seeding_columns];
  __shared__ unsigned long long highest[2];
  const auto pieces = static_cast<int>(step.potentials.shape(1));
  const double* sums = &step.potentials(threadIdx.x / adders, 0);
  double total = 0;
#pragma unroll 16
  for (int piece = threadIdx.x % adders; piece < pieces; piece += adders) total += sums[piece];
  total = sum_of_adders(total);
  if (threadIdx.x % adders == 0) totals[threadIdx.x / adders] = total;
  if (threadIdx.x < 2) highest[threadIdx.x] = 0;
  __syncthreads();
  int winner = 1;
  for (int other = 2; other < seeding_columns; ++other)
    winner = totals[other] < totals[winner] ? other : winner;

  const auto [count, dimensions] = step.points.shape();
  const int column = blockIdx.x;
  if (column == 0) {
    for (Index dimension = threadIdx.x; dimension < dimensions; dimension += seeding_piece)
      step.place_centre(dimension, winner);
    return;
  }
  std::uint64_t bid = 0;
  for (int piece = threadIdx.x; piece < pieces; piece += seeding_piece)
    bid = max(bid, step.bid(static_cast<float>(step.potentials(winner, piece)), column, ~piece));
  const Index point =
      Index{~SeedingStep::bidder(highest_bid(bid, highest[0]))} * seeding_piece + threadIdx.x;
  bid = point < count
            ? step.bid(step.distance_with(point, winner), column, static_cast<std::int32_t>(point))
            : 0;
  bid = highest_bid(bid, highest[1]);
  for (Index dimension = threadIdx.x; dimension < dimensions; dimension += seeding_piece)
    step.place_candidate(dimension, column, bid);
}

}  // namespace

void run_seeding_step(Context& context, const SeedingStep& step) {
  launch(context,
         {{"kmeans", "weigh_pieces"}, {step.potentials.shape(1), 1, 1}, {seeding_piece, 1}},
         weigh_pieces, step);
  launch(context, {{"kmeans", "choose_centre"}, {seeding_columns, 1, 1}, {seeding_piece, 1}},
         choose_centre, step);
}

}  // namespace damascene::detail::cuda
