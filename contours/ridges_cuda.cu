#include "core/for_each.cuh"
#include "ridge_ops.hpp"

namespace damascene::detail::cuda {
namespace {

constexpr int ridge_rows_per_thread = 2;

/// A block reads its logits once, into shared memory, where a neighbour is a constant away.
__global__ void __launch_bounds__(ElementGrid::threads)
    ridges_kernel(ElementGrid grid, const __grid_constant__ KeepRidges op) {
  constexpr int warps = ElementGrid::threads / warp_size, pitch = warp_size + 2 * ridge_reach;
  constexpr int count = (warps * ridge_rows_per_thread + 2 * ridge_reach) * pitch;
  __shared__ float tile[count];
  const auto [image, y, x] = first_element(grid, ridge_rows_per_thread);
  const Ridges ridges{op.logits[image]};
  const auto from_corner = ridges.around(y - threadIdx.y, x - threadIdx.x);
  for (int i = threadIdx.y * warp_size + threadIdx.x; i < count; i += ElementGrid::threads)
    tile[i] = from_corner(i / pitch - ridge_reach, i % pitch - ridge_reach);
  __syncthreads();
  for (int row = 0; row < warps * ridge_rows_per_thread; row += warps) {
    const float* own = tile + (threadIdx.y + row + ridge_reach) * pitch + threadIdx.x + ridge_reach;
    if (y + row < op.maps.shape(1) && x < op.maps.shape(2))
      op.keep([own](int dy, int dx) { return own[dy * pitch + dx]; }, image, y + row, x);
  }
}

}  // namespace

void keep_ridges(Context& context, const KeepRidges& op) {
  // Even a strip gets blocks that are one warp wide.
  const auto [images, height, width] = op.maps.shape();
  ElementGrid grid(
      {images, max<Index>(height, ElementGrid::threads / warp_size), max<Index>(width, warp_size)},
      ridge_rows_per_thread);
  do {
    launch(context, grid.plan({"contours", "keep_ridges"}), ridges_kernel, grid, op);
  } while (grid.advance());
}

}  // namespace damascene::detail::cuda
