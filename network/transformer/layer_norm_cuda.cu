#include "../convolution/pipeline.cuh"
#include "core/launch.cuh"
#include "network/ops/layer_norm.hpp"

namespace damascene::detail::cuda {
namespace {

constexpr int norm_warps = 16;

/// A lane has a pixel, whose octets the warps share. They stay in registers between the two sums.
__global__ void __launch_bounds__(warp_size* norm_warps)
    layer_norm_kernel(Tensor input, Tensor output, float epsilon) {
  constexpr int octets = ops::LayerNorm::max_channels / 8 / norm_warps;
  __shared__ float sums[2][norm_warps][warp_size];
  const int pixel = blockIdx.x * warp_size + threadIdx.x;
  const auto octet_of = [&](int i) -> int { return i * norm_warps + threadIdx.y; };
  const auto exists = [&](int i) {
    return pixel < input.height * input.width && octet_of(i) < input.octets();
  };
  await_previous_kernel();
  Octet values[octets];
  DAMASCENE_UNROLL
  for (int i = 0; i < octets; ++i)
    values[i] = exists(i) ? input.load(blockIdx.y, 0, pixel, octet_of(i)) : Octet{};
  const auto mean_of = [&](int turn, const auto& term) {
    float sum = 0;
    DAMASCENE_UNROLL
    for (int i = 0; i < 8 * octets; ++i) sum += exists(i / 8) ? term(values[i / 8][i % 8]) : 0;
    sums[turn][threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    sum = 0;
    for (const auto& of_warp : sums[turn]) sum += of_warp[threadIdx.x];
    return sum / input.channels;
  };
  const float mean = mean_of(0, [](float value) { return value; });
  const float scale =
      rsqrtf(epsilon + mean_of(1, [&](float value) { return (value - mean) * (value - mean); }));
  DAMASCENE_UNROLL
  for (int i = 0; i < octets; ++i) {
    if (exists(i))
      output.store(blockIdx.y, 0, pixel, octet_of(i),
                   Octet::of([&](int j) { return (values[i][j] - mean) * scale; }));
  }
}

}  // namespace

void normalise(Context& context, const Tensor& input, const Tensor& output, float epsilon) {
  launch(context,
         {.name = {"network", "layer_norm"},
          .grid = {divide_up(Index{input.height} * input.width, warp_size), input.images, 1},
          .block = {warp_size, norm_warps},
          .awaits_previous = true},
         layer_norm_kernel, input, output, epsilon);
}

}  // namespace damascene::detail::cuda
