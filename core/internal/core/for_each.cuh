#pragma once
#include "core/for_each.hpp"
#include "core/launch.cuh"

#define DAMASCENE_INSTANTIATE_FOR_EACH(Op) \
  template void for_each(Context&, const Shape<3>&, const Op&)
#define DAMASCENE_INSTANTIATE_MAXIMA(Op) \
  template void raise_maxima(Context&, const Shape<3>&, const Op&, std::uint64_t*)

namespace damascene::detail::cuda {

struct Element {
  Index plane, y, x;
};

__device__ inline Element first_element(const ElementGrid& grid, int rows_per_thread) {
  const unsigned block = static_cast<unsigned>(grid.first_block) + blockIdx.x;
  const unsigned row = block / grid.blocks_across;
  const unsigned plane = row / grid.blocks_down;
  return {plane, Index{row - plane * grid.blocks_down} * blockDim.y * rows_per_thread + threadIdx.y,
          Index{block - row * grid.blocks_across} * blockDim.x + threadIdx.x};
}

template <class Op>
__global__ void __launch_bounds__(ElementGrid::threads)
    for_each_kernel(ElementGrid grid, Shape<3> extent, const __grid_constant__ Op op) {
  follow_previous_kernel();
  const Element at = first_element(grid, 1);
  if (at.y < extent[1] && at.x < extent[2]) op(at.plane, at.y, at.x);
}

template <class Op>
void for_each(Context& context, const Shape<3>& extent, const Op& op) {
  ElementGrid grid(extent, 1);
  do {
    launch_closely(context, grid.plan(Op::name), for_each_kernel<Op>, grid, extent, op);
  } while (grid.advance());
}

inline constexpr int maxima_rows_per_thread = 4;

template <class Op>
__global__ void __launch_bounds__(ElementGrid::threads)
    maxima_kernel(ElementGrid grid, Shape<3> extent, const __grid_constant__ Op op,
                  std::uint64_t* maxima) {
  constexpr int count = key_count<Op>, warps = ElementGrid::threads / warp_size;
  __shared__ unsigned long long warp_best[count][warps];
  follow_previous_kernel();
  const Element at = first_element(grid, maxima_rows_per_thread);
  unsigned long long best[count] = {};
  for (int step = 0; step < maxima_rows_per_thread; ++step) {
    const Index y = at.y + step * blockDim.y;
    if (y >= extent[1] || at.x >= extent[2]) continue;
    const Keys<count> keys = as_keys(op(at.plane, y, at.x));
    for (int i = 0; i < count; ++i) best[i] = max(best[i], keys[i]);
  }
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  for (int i = 0; i < count; ++i) {
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
      best[i] = max(best[i], __shfl_xor_sync(full_warp, best[i], distance));
    if (thread % warp_size == 0) warp_best[i][thread / warp_size] = best[i];
  }
  __syncthreads();
  if (thread >= count) return;
  unsigned long long block_best = 0;
  for (const unsigned long long other : warp_best[thread]) block_best = max(block_best, other);
  atomicMax(reinterpret_cast<unsigned long long*>(maxima + at.plane * count + thread), block_best);
}

template <class Op>
void raise_maxima(Context& context, const Shape<3>& extent, const Op& op, std::uint64_t* maxima) {
  ElementGrid grid(extent, maxima_rows_per_thread);
  do {
    launch_closely(context, grid.plan(Op::name), maxima_kernel<Op>, grid, extent, op, maxima);
  } while (grid.advance());
}

}  // namespace damascene::detail::cuda
