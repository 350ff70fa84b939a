#include "core/launch.cuh"
#include "matrix_product.hpp"

namespace damascene::detail::cuda {
namespace {

/// A block makes a square tile of the result, and each thread 4x4 values of it.
constexpr int tile = 64;
constexpr int depth_step = 16;
constexpr int side_threads = tile / 4;

__global__ void __launch_bounds__(side_threads* side_threads)
    multiply_tiles(const MatrixProduct product) {
  // The padding spreads the stores of a row-major left matrix over the banks.
  __shared__ __align__(16) float lefts[depth_step][tile + 4];
  __shared__ float4 rights[depth_step][side_threads];
  const auto [left, right, result] = product;
  const Index top = Index{blockIdx.x} * tile;
  const Index column = Index{blockIdx.y} * tile + 4 * threadIdx.x;
  const Index length = divide_up(left.shape(1), result.shape(0));
  const Index start = blockIdx.z * length, stop = min(start + length, left.shape(1));
  const int thread = threadIdx.y * side_threads + threadIdx.x;
  const bool is_row_major = left.stride(1) == 1;

  float4 sums[4] = {};
  for (Index first = start; first < stop; first += depth_step) {
    DAMASCENE_UNROLL
    for (int i = thread; i < tile * depth_step; i += side_threads * side_threads) {
      const int row = is_row_major ? i / depth_step : i % tile;
      const int inner = is_row_major ? i % depth_step : i / tile;
      lefts[inner][row] =
          top + row < left.shape(0) && first + inner < stop ? left(top + row, first + inner) : 0;
    }
    rights[threadIdx.y][threadIdx.x] =
        first + threadIdx.y < stop && column < right.shape(1)
            ? *reinterpret_cast<const float4*>(&right(first + threadIdx.y, column))
            : float4{};
    __syncthreads();
    DAMASCENE_UNROLL
    for (int inner = 0; inner < depth_step; ++inner) {
      const float4 four = *reinterpret_cast<const float4*>(&lefts[inner][4 * threadIdx.y]);
      const float values[] = {four.x, four.y, four.z, four.w};
      const float4 factors = rights[inner][threadIdx.x];
      DAMASCENE_UNROLL
      for (int i = 0; i < 4; ++i) {
        sums[i] = {fmaf(values[i], factors.x, sums[i].x), fmaf(values[i], factors.y, sums[i].y),
                   fmaf(values[i], factors.z, sums[i].z), fmaf(values[i], factors.w, sums[i].w)};
      }
    }
    __syncthreads();
  }
  DAMASCENE_UNROLL
  for (int i = 0; i < 4; ++i) {
    const Index row = top + 4 * threadIdx.y + i;
    if (row < result.shape(1) && column < result.shape(2))
      *reinterpret_cast<float4*>(&result(blockIdx.z, row, column)) = sums[i];
  }
}

}  // namespace

void multiply_matrices(Context& context, const MatrixProduct& product) {
  const auto [runs, rows, columns] = product.result.shape();
  launch(context,
         {{"training", "multiply_matrices"},
          {divide_up(rows, tile), divide_up(columns, tile), runs},
          {side_threads, side_threads}},
         multiply_tiles, product);
}

}  // namespace damascene::detail::cuda
