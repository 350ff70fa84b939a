#include "../convolution/pipeline.cuh"
#include "core/launch.cuh"
#include "network/ops/layer_norm.hpp"

namespace damascene::detail::cuda {
namespace {

constexpr int norm_warps = 16;

/// A lane has a pixel, whose octets the warps share. They stay in registers between the two sums.
template <int Octets>
__global__ void __launch_bounds__(warp_size* norm_warps)
    layer_norm_kernel(Tensor input, Tensor output, float epsilon) {
  __shared__ float sums[2][norm_warps][warp_size];
  const int pixels = input.height * input.width, pixel = blockIdx.x * warp_size + threadIdx.x;
  const auto exists = [&](int i) { return i * norm_warps + threadIdx.y < input.octets(); };
  // What does not exist reads what does, so that all loads are under way at once.
  const auto piece_of = [&](const Tensor& tensor, int i) -> uint4& {
    return tensor.halves(blockIdx.y, 0, min(pixel, pixels - 1),
                         exists(i) ? i * norm_warps + threadIdx.y : 0);
  };
  await_previous_kernel();
  Octet values[Octets];
  DAMASCENE_UNROLL
  for (int i = 0; i < Octets; ++i) values[i] = Octet::of_halves(piece_of(input, i));
  const auto mean_of = [&](int turn, const auto& term) {
    float sum = 0;
    DAMASCENE_UNROLL
    for (int i = 0; i < 8 * Octets; ++i) sum += exists(i / 8) ? term(values[i / 8][i % 8]) : 0;
    sums[turn][threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    sum = 0;
    DAMASCENE_UNROLL
    for (int warp = 0; warp < norm_warps; ++warp) sum += sums[turn][warp][threadIdx.x];
    return sum / input.channels;
  };
  const float mean = mean_of(0, [](float value) { return value; });
  const float scale =
      rsqrtf(epsilon + mean_of(1, [&](float value) { return (value - mean) * (value - mean); }));
  DAMASCENE_UNROLL
  for (int i = 0; i < Octets; ++i) {
    const Octet normalised = Octet::of([&](int j) { return (values[i][j] - mean) * scale; });
    if (exists(i) && pixel < pixels) piece_of(output, i) = as_halves(normalised.values);
  }
}

}  // namespace

void normalise(Context& context, const Tensor& input, const Tensor& output, float epsilon) {
  launch(context,
         {.name = {"network", "layer_norm"},
          .grid = {divide_up(Index{input.height} * input.width, warp_size), input.images, 1},
          .block = {warp_size, norm_warps},
          .awaits_previous = true},
         input.octets() <= 3 * norm_warps
             ? layer_norm_kernel<3>
             : layer_norm_kernel<ops::LayerNorm::max_channels / 8 / norm_warps>,
         input, output, epsilon);
}

}  // namespace damascene::detail::cuda
