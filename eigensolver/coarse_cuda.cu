#include "aggregate_ops.hpp"
#include "coarse_ops.hpp"
#include "core/for_each.cuh"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(FindAggregates);
DAMASCENE_INSTANTIATE_FOR_EACH(CountSlots);
DAMASCENE_INSTANTIATE_FOR_EACH(SumCoarseLinks);
DAMASCENE_INSTANTIATE_FOR_EACH(FinishRows);
DAMASCENE_INSTANTIATE_FOR_EACH(Restrict);
DAMASCENE_INSTANTIATE_FOR_EACH(Prolong);

namespace {

constexpr int numbering_threads = warp_size * warp_size;

__device__ std::uint64_t running_sum_in_warp(std::uint64_t value) {
  for (unsigned distance = 1; distance < warp_size; distance *= 2) {
    const std::uint64_t earlier = __shfl_up_sync(full_warp, value, distance);
    if (threadIdx.x % warp_size >= distance) value += earlier;
  }
  return value;
}

/// `Tally` lies in pinned memory, and each cell's number of aggregates may follow it.
struct Tally {
  CoarseSize size;
  std::uint64_t last_bad_pixel;
};

/// Numbers the cells with a prefix sum, which one block computes in rounds. Within a round, the
/// counts of aggregates and of entries fit in the two halves of a 64-bit word.
__global__ void __launch_bounds__(numbering_threads)
    number_cells_kernel(Cell* cells, Index count, const std::uint64_t* last_bad_pixel, Tally* tally,
                        std::uint8_t* aggregates) {
  __shared__ std::uint64_t warp_sums[warp_size];
  const unsigned warp = threadIdx.x / warp_size;
  const auto counts_of = [&](Index index) -> std::uint64_t {
    if (index >= count) return 0;
    return (static_cast<std::uint64_t>(cells[index].row_length) << 32 | 1) *
           cells[index].aggregates;
  };
  CoarseSize before;
  std::uint64_t next = counts_of(threadIdx.x);
  for (Index first = 0; first < count; first += numbering_threads) {
    const Index index = first + threadIdx.x;
    const std::uint64_t own = next;
    next = counts_of(index + numbering_threads);
    const std::uint64_t in_warp = running_sum_in_warp(own);
    if (threadIdx.x % warp_size == warp_size - 1) warp_sums[warp] = in_warp;
    __syncthreads();
    const std::uint64_t up_to_warp = running_sum_in_warp(warp_sums[threadIdx.x % warp_size]);
    const std::uint64_t earlier =
        __shfl_sync(full_warp, up_to_warp, warp) - warp_sums[warp] + in_warp - own;
    const std::uint64_t all = __shfl_sync(full_warp, up_to_warp, warp_size - 1);
    if (index < count) {
      cells[index].first_aggregate = before.aggregates + (earlier & 0xffffffffU);
      cells[index].first_entry = before.entries + (earlier >> 32);
      if (aggregates != nullptr) aggregates[index] = static_cast<std::uint8_t>(own);
    }
    before.aggregates += all & 0xffffffffU;
    before.entries += all >> 32;
    __syncthreads();
  }
  if (threadIdx.x == 0) *tally = {before, *last_bad_pixel};
}

}  // namespace

Census number_cells(Context& context, View<Cell, 2> cells, const std::uint64_t* last_bad_pixel) {
  const Index listed = cells.size() <= max_tiled_nodes(limits_of(context)) ? cells.size() : 0;
  auto* tally =
      static_cast<Tally*>(cuda_executor_of(context).pinned_buffer(sizeof(Tally) + listed));
  auto* aggregates = listed > 0 ? reinterpret_cast<std::uint8_t*>(tally + 1) : nullptr;
  launch(context, {{"eigensolver", "number_cells"}, {1, 1, 1}, {numbering_threads, 1}},
         number_cells_kernel, cells.data(), cells.size(), last_bad_pixel, tally, aggregates);
  context.synchronize();
  Census census{tally->size, tally->last_bad_pixel};
  if (listed > 0) census.aggregates = Array<std::uint8_t, 2>(cells.shape());
  std::copy_n(aggregates, listed, census.aggregates.data());
  return census;
}

}  // namespace damascene::detail::cuda
