#include "core/launch.cuh"
#include "network/ops/convolution.hpp"
#include "plans.hpp"

namespace damascene::detail::cuda {
namespace {

using Tile = GradientTile;

/// Copies a group of channels of a square with `Side` pixels a side to shared memory, from the byte
/// `at` on. With a `shift` of 1, the tensor's pixels have zeros between them.
template <int Side>
__device__ __forceinline__ void load_square(const Tensor& tensor, int image, int group, int top,
                                            int left, int shift, int at) {
  constexpr int count = 2 * Side * Side, threads = warp_size * Tile::warps;
  constexpr int steps = divide_up(count, threads);
  const int thread = warp_size * threadIdx.y + threadIdx.x;
  uint4 values[steps];
  DAMASCENE_UNROLL
  for (int step = 0; step < steps; ++step) {
    const int index = thread + step * threads;
    const int y = top + index / 2 / Side, x = left + index / 2 % Side;
    const bool exists = index < count && ((y | x) & shift) == 0 &&
                        within(y >> shift, tensor.height) && within(x >> shift, tensor.width);
    values[step] =
        exists ? tensor.halves(image, y >> shift, x >> shift, 2 * group + index % 2) : uint4{};
  }
  DAMASCENE_UNROLL
  for (int step = 0; step < steps; ++step) {
    const int index = thread + step * threads;
    if (index < count)
      *shared_at<uint4>(at + index / 2 * Tile::pixel_bytes + 16 * (index % 2)) = values[step];
  }
}

/// A block sums the weights' gradients for one group of inputs and one of outputs, over some tiles.
/// The inner index of its products runs over a row's pixels. The warp for the biases takes ones as
/// its input.
__global__ void __launch_bounds__(warp_size* Tile::warps)
    filter_gradient_kernel(const __grid_constant__ FilterGradient problem) {
  const Filter& filter = problem.filter;
  const int across = divide_up(problem.input.width, Tile::side);
  const int down = divide_up(problem.input.height, Tile::side);
  const int dy = threadIdx.y;
  const bool sums_biases = dy == 3;
  // A filter of 1x1 is the middle of one of 3x3.
  const auto is_wanted = [&](int dx) {
    return sums_biases ? dx == 0 && blockIdx.y == 0 : filter.kernel == 3 || (dy == 1 && dx == 1);
  };
  const int line =
      (threadIdx.x % 8 + threadIdx.x / 16 * 8) * Tile::pixel_bytes + threadIdx.x / 8 % 2 * 16;
  const auto load_row = [&](int at, int pixel) {
    return load_transposed(shared_at<char>(at + pixel * Tile::pixel_bytes + line));
  };

  float sums[3][2][4] = {};
  for (int tile = blockIdx.z; tile < problem.input.images * down * across; tile += gridDim.z) {
    const int image = tile / across / down;
    const int top = tile / across % down * Tile::side;
    const int left = tile % across * Tile::side;
    __syncthreads();
    load_square<Tile::pitch>(problem.input, image, blockIdx.y, top - 1, left - 1, 0,
                             Tile::input_at);
    load_square<Tile::side>(problem.output_gradient, image, blockIdx.x, top, left,
                            problem.stride - 1, Tile::gradient_at);
    __syncthreads();
    DAMASCENE_UNROLL
    for (int y = 0; y < Tile::side; ++y) {
      const uint4 gradient = load_row(Tile::gradient_at, y * Tile::side);
      DAMASCENE_UNROLL
      for (int dx = 0; dx < 3; ++dx) {
        if (!is_wanted(dx)) continue;
        const unsigned ones = as_small_halves(1, 1);
        const uint4 input = sums_biases ? uint4{ones, ones, ones, ones}
                                        : load_row(Tile::input_at, (y + dy) * Tile::pitch + dx);
        multiply_add(input, {gradient.x, gradient.z}, sums[dx][0]);
        multiply_add(input, {gradient.y, gradient.w}, sums[dx][1]);
      }
    }
  }

  DAMASCENE_UNROLL
  for (int dx = 0; dx < 3; ++dx) {
    DAMASCENE_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int input = blockIdx.y * channel_group + threadIdx.x / 4 + i / 2 % 2 * 8;
      const int output = blockIdx.x * channel_group + i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
      if (!is_wanted(dx) || output >= filter.outputs || input >= (sums_biases ? 1 : filter.inputs))
        continue;
      const Index index =
          sums_biases ? filter.weight_count() + output
                      : filter.index_of(output, filter.kernel == 3 ? 3 * dy + dx : 0, input);
      add_gradient(problem.sums[index], sums[dx][i / 4][i % 4]);
    }
  }
}

}  // namespace

void add_filter_gradient(Context& context, const FilterGradient& problem) {
  launch(context,
         plan_filter_gradient(problem.input.shape(), problem.filter.input_groups(),
                              problem.filter.output_groups()),
         filter_gradient_kernel, problem);
}

}  // namespace damascene::detail::cuda
