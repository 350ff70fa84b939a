#include "convolution_plan.hpp"
#include "core/launch.cuh"
#include "core/tensor_cores.cuh"
#include "network/convolution.hpp"

namespace damascene::detail::cuda {
namespace {

using Tile = ConvolutionTile;
constexpr int quads_per_group = channel_group / 4;

/// Copies 4 x `Quads` channels of a square with `Side` pixels a side to `place(pixel, quad)` in
/// shared memory, as float16. `first` points to the first such channel of the image's first pixel.
template <int Side, int Quads, class Place>
__device__ __forceinline__ void load_square(const float* first, const Shape<4>& shape, int top,
                                            int left, const Place& place) {
  constexpr int count = Side * Side * Quads;
  constexpr int in_flight = 6;
  const int height = shape[1], width = shape[2], channels = shape[3];
  const int threads = warp_size * blockDim.y;
  for (int start = warp_size * threadIdx.y + threadIdx.x; start < count;
       start += in_flight * threads) {
    float4 values[in_flight];
    DAMASCENE_UNROLL
    for (int step = 0; step < in_flight; ++step) {
      const int index = start + step * threads;
      const int y = top + index / Quads / Side;
      const int x = left + index / Quads % Side;
      const bool exists = index < count && y >= 0 && y < height && x >= 0 && x < width;
      values[step] =
          exists ? __ldg(reinterpret_cast<const float4*>(first + Index{y * width + x} * channels) +
                         index % Quads)
                 : float4{};
    }
    DAMASCENE_UNROLL
    for (int step = 0; step < in_flight; ++step) {
      const int index = start + step * threads;
      if (index >= count) break;
      const float4 value = values[step];
      *shared_at<uint2>(place(index / Quads, index % Quads)) = {as_halves(value.x, value.y),
                                                                as_halves(value.z, value.w)};
    }
  }
}

/// A warp computes one group of output channels for four rows. Within a group the channels are
/// permuted so that each lane has four adjacent ones, of both input and output. No shuffle is then
/// needed, and the weights are read in their stored order.
template <int Groups>
__global__ void __launch_bounds__(warp_size* Tile::warps_per_group* max_width / channel_group)
    convolve_kernel(const __grid_constant__ Convolution problem) {
  constexpr ConvolutionLayout layout{Groups};
  const int top = blockIdx.y * Tile::side;
  const int left = blockIdx.x * Tile::side;
  load_square<Tile::pitch, Groups * quads_per_group>(
      &problem.input(blockIdx.z, 0, 0, 0), problem.input.shape(), top - 1, left - 1,
      [&](int pixel, int quad) {
        return layout.at(quad / quads_per_group, pixel, quad % quads_per_group);
      });
  __syncthreads();

  const int row = threadIdx.x / 4;
  const int pair = threadIdx.x % 4;
  const int first_y = threadIdx.y % Tile::warps_per_group * Tile::rows_per_warp;
  const int first_output = threadIdx.y / Tile::warps_per_group * channel_group;
  const int outputs = problem.output.shape(3);
  if (top + first_y >= problem.output.shape(1)) return;
  float sums[Tile::rows_per_warp][2][4] = {};
  for (int group = 0; group < Groups; ++group) {
    DAMASCENE_UNROLL
    for (int dx = 0; dx < 3; ++dx) {
      uint4 pixels[Tile::rows_per_warp + 2];
      DAMASCENE_UNROLL
      for (int y = 0; y < Tile::rows_per_warp + 2; ++y) {
        const int pixel = (first_y + y) * Tile::pitch + dx + row;
        const uint2 near = *shared_at<uint2>(layout.at(group, pixel, pair));
        const uint2 far = *shared_at<uint2>(layout.at(group, pixel + 8, pair));
        pixels[y] = {near.x, far.x, near.y, far.y};
      }
      DAMASCENE_UNROLL
      for (int dy = 0; dy < 3; ++dy) {
        const int input = ((3 * dy + dx) * Groups + group) * channel_group + 4 * pair;
        float2 w[4];
        DAMASCENE_UNROLL
        for (int i = 0; i < 4; ++i) {
          w[i] = __ldg(reinterpret_cast<const float2*>(problem.weights + (input + i) * outputs +
                                                       first_output + 2 * row));
        }
        const uint2 even{as_small_halves(w[0].x, w[1].x), as_small_halves(w[2].x, w[3].x)};
        const uint2 odd{as_small_halves(w[0].y, w[1].y), as_small_halves(w[2].y, w[3].y)};
        DAMASCENE_UNROLL
        for (int y = 0; y < Tile::rows_per_warp; ++y) {
          multiply_add(pixels[y + dy], even, sums[y][0]);
          multiply_add(pixels[y + dy], odd, sums[y][1]);
        }
      }
    }
  }

  const int channel = first_output + 4 * pair;
  const float4 bias = problem.relu_mask == nullptr
                          ? __ldg(reinterpret_cast<const float4*>(problem.biases + channel))
                          : float4{};
  DAMASCENE_UNROLL
  for (int y = 0; y < Tile::rows_per_warp; ++y) {
    DAMASCENE_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int image_y = top + first_y + y;
      const int image_x = left + row + 8 * half;
      if (image_y >= problem.output.shape(1) || image_x >= problem.output.shape(2)) continue;
      float* output = &problem.output(blockIdx.z, image_y, image_x, channel);
      const float4 sum{sums[y][0][2 * half] + bias.x, sums[y][1][2 * half] + bias.y,
                       sums[y][0][2 * half + 1] + bias.z, sums[y][1][2 * half + 1] + bias.w};
      const float4 relu_mask = problem.relu_mask == nullptr
                                   ? sum
                                   : __ldg(reinterpret_cast<const float4*>(
                                         problem.relu_mask + (output - problem.output.data())));
      *reinterpret_cast<float4*>(output) = {
          relu_mask.x > 0 ? sum.x : 0, relu_mask.y > 0 ? sum.y : 0, relu_mask.z > 0 ? sum.z : 0,
          relu_mask.w > 0 ? sum.w : 0};
    }
  }
}

/// A block sums the weight gradients for one group of inputs and one of outputs, over some tiles.
/// The inner index of its products runs over a row's pixels.
/// The warp for the biases takes ones as its input.
__global__ void __launch_bounds__(warp_size* LayerGradientLayout::warps)
    layer_gradient_kernel(const __grid_constant__ LayerGradient problem) {
  using Layout = LayerGradientLayout;
  const Shape<4>& shape = problem.input.shape();
  const int first_output = blockIdx.x * channel_group;
  const int first_input = blockIdx.y * channel_group;
  const int across = divide_up(shape[2], Tile::side);
  const int down = divide_up(shape[1], Tile::side);
  const int dy = threadIdx.y;
  const bool sums_biases = dy == 3;
  const int line =
      (threadIdx.x % 8 + threadIdx.x / 16 * 8) * Layout::pixel_bytes + threadIdx.x / 8 % 2 * 16;
  const auto load_row = [&](int at, int pixel) {
    return load_transposed(shared_at<char>(at + pixel * Layout::pixel_bytes + line));
  };
  const auto from = [](int at) {
    return [=](int pixel, int quad) { return at + pixel * Layout::pixel_bytes + 8 * quad; };
  };

  float sums[3][2][4] = {};
  for (int tile = blockIdx.z; tile < shape[0] * down * across; tile += gridDim.z) {
    const int image = tile / across / down;
    const int top = tile / across % down * Tile::side;
    const int left = tile % across * Tile::side;
    __syncthreads();
    load_square<Tile::pitch, quads_per_group>(&problem.input(image, 0, 0, first_input), shape,
                                              top - 1, left - 1, from(Layout::input_at));
    load_square<Tile::side, quads_per_group>(&problem.output_gradient(image, 0, 0, first_output),
                                             problem.output_gradient.shape(), top, left,
                                             from(Layout::gradient_at));
    __syncthreads();
    DAMASCENE_UNROLL
    for (int y = 0; y < Tile::side; ++y) {
      const uint4 gradient = load_row(Layout::gradient_at, y * Tile::side);
      DAMASCENE_UNROLL
      for (int dx = 0; dx < 3; ++dx) {
        if (sums_biases && dx > 0) break;
        const unsigned ones = as_small_halves(1, 1);
        const uint4 input = sums_biases ? uint4{ones, ones, ones, ones}
                                        : load_row(Layout::input_at, (y + dy) * Tile::pitch + dx);
        multiply_add(input, {gradient.x, gradient.z}, sums[dx][0]);
        multiply_add(input, {gradient.y, gradient.w}, sums[dx][1]);
      }
    }
  }

  const int inputs = shape[3];
  const int outputs = problem.output_gradient.shape(3);
  DAMASCENE_UNROLL
  for (int dx = 0; dx < 3; ++dx) {
    DAMASCENE_UNROLL
    for (int i = 0; i < 8; ++i) {
      const int input = first_input + threadIdx.x / 4 + i / 2 % 2 * 8;
      const int output = first_output + i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
      if (sums_biases && (dx > 0 || input > 0)) continue;
      add_gradient(problem.sums[((3 * dy + dx) * inputs + input) * outputs + output],
                   sums[dx][i / 4][i % 4]);
    }
  }
}

}  // namespace

void convolve(Context& context, const Convolution& problem) {
  void (*const kernels[])(Convolution) = {convolve_kernel<1>, convolve_kernel<2>,
                                          convolve_kernel<3>, convolve_kernel<4>};
  launch(context,
         plan_convolution(problem.input.shape(), problem.output.shape(3), limits_of(context)),
         kernels[problem.input.shape(3) / channel_group - 1], problem);
}

void add_layer_gradient(Context& context, const LayerGradient& problem) {
  launch(context,
         plan_layer_gradient(problem.input.shape(), problem.output_gradient.shape(3),
                             limits_of(context)),
         layer_gradient_kernel, problem);
}

}  // namespace damascene::detail::cuda
