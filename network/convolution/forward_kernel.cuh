// This kernel runs a convolution on the tensor cores, with its bias, its residual and its ReLU.
#pragma once
#include "core/launch.cuh"
#include "core/tensor_cores.cuh"
#include "network/ops/convolution.hpp"
#include "pipeline.cuh"
#include "plans.hpp"

namespace damascene::detail::cuda {

struct LayerArguments {
  LayerLayout layout;
  const uint4* input;
  const uint4* weights;
  const float* biases;      ///< They are null if none are added.
  const __half2* residual;  ///< It is null if there is none.
  void* output;
  unsigned* remainders;  ///< If this is not null, it gets what the rounding to float16 has lost.
  int input_height, input_width, input_groups;
  int height, width, output_groups;
  bool upsamples, relu;
  int float_outputs;  ///< A result in float32 has this many channels, up to 16. Otherwise it is 0.
};

/// A `LayerBlock` is one block's work on the image `blockIdx.y`. A warp makes `Rows` rows of
/// `Groups` groups of outputs.
template <int Kernel, int Stride, int Rows, int Groups>
class LayerBlock {
 public:
  __device__ explicit LayerBlock(const LayerArguments& arguments)
      : args_(arguments), layout_(arguments.layout) {
    // The blocks that share a tile of the input are neighbours, so that they meet in the cache.
    const unsigned parts = args_.output_groups / layout_.groups();
    const unsigned across = divide_up(args_.width, LayerLayout::columns);
    const unsigned tile = blockIdx.x / parts;
    first_group_ = blockIdx.x % parts * layout_.groups();
    top_ = tile / across * layout_.rows();
    left_ = tile % across * LayerLayout::columns;
    warp_row_ = threadIdx.y % layout_.row_warps * Rows;
    warp_group_ = threadIdx.y / layout_.row_warps * Groups;
  }

  __device__ void run() {
    const int ahead = layout_.stages - 1;
    const int groups = args_.input_groups;
    // The weights do not depend on the kernel before, so they load while that one ends.
    for (int group = 0; group < min(ahead, groups); ++group) load_weights(group, group);
    for_each_pair([&](int /*y*/, int /*x*/, int octet, float& first, float& second) {
      const auto* biases = reinterpret_cast<const float2*>(args_.biases);
      const float2 bias =
          Groups > 1 || biases != nullptr ? biases[4 * octet + threadIdx.x % 4] : float2{};
      first = bias.x;
      second = bias.y;
    });
    await_previous_kernel();
    for (int group = 0; group < ahead; ++group) {
      if (group < groups) load_input(group, group);
      commit_copies();
    }
    for (int group = 0, stage = 0, freed = ahead; group < groups; ++group) {
      await_copies(ahead - 1);
      __syncthreads();
      if (group + ahead < groups) {
        load_weights(group + ahead, freed);
        load_input(group + ahead, freed);
      }
      commit_copies();
      if (top_ + warp_row_ < args_.height) multiply(stage);
      freed = stage;
      stage = stage == ahead ? 0 : stage + 1;
    }
    if (args_.residual != nullptr) args_.upsamples ? add_upsampled() : add_residual();
    Groups == 1 && args_.float_outputs > 0 ? write_floats() : write_halves();
    if (Groups == 1 && args_.remainders != nullptr) write_remainders();
  }

 private:
  static constexpr int taps = Kernel * Kernel;
  static constexpr int pitch = LayerLayout::pitch(Kernel, Stride);

  __device__ uint4* stage_at(int stage) const {
    return shared_at<uint4>(0) + stage * layout_.stage();
  }
  __device__ static int thread() { return threadIdx.y * warp_size + threadIdx.x; }
  __device__ static int threads() { return blockDim.y * warp_size; }

  __device__ void load_weights(int input_group, int stage) const {
    constexpr int pieces = taps * warp_size;
    uint4* shared = stage_at(stage) + layout_.weights_at();
    const uint4* first = args_.weights + (first_group_ * args_.input_groups + input_group) * pieces;
    for (unsigned i = thread(); i < layout_.groups() * pieces; i += threads())
      start_copy(shared + i, first + i / pieces * args_.input_groups * pieces + i % pieces);
  }

  __device__ void load_input(int input_group, int stage) const {
    constexpr int columns = LayerLayout::tile_columns(Kernel, Stride);
    const int pixels = args_.input_height * args_.input_width;
    const uint4* first =
        args_.input + Index{2} * (blockIdx.y * args_.input_groups + input_group) * pixels;
    uint4* shared = stage_at(stage);
    for (unsigned i = thread(); i < layout_.tile_rows() * columns; i += threads()) {
      const int row = i / columns, column = i % columns;
      const unsigned y = top_ * Stride + row - Kernel / 2;
      const unsigned x = left_ * Stride + column - Kernel / 2;
      const bool exists = y < args_.input_height && x < args_.input_width;
      const uint4* pixel = first + (exists ? y * args_.input_width + x : 0);
      uint4* slot = shared + row * pitch + LayerLayout::slot_of(column, Stride);
      start_copy(slot, pixel, exists);
      start_copy(slot + layout_.plane(), pixel + pixels, exists);
    }
  }

  /// Each row of the input is read once for all the rows of the result that it reaches.
  __device__ void multiply(int stage) {
    constexpr int input_rows = (Rows - 1) * Stride + Kernel;
    const uint4* lines = stage_at(stage) + threadIdx.x / 16 * layout_.plane() +
                         warp_row_ * Stride * pitch + threadIdx.x % 16;
    const uint4* weights =
        stage_at(stage) + layout_.weights_at() + warp_group_ * taps * warp_size + threadIdx.x;
    DAMASCENE_UNROLL
    for (int dx = 0; dx < Kernel; ++dx) {
      uint4 pixels[input_rows];
      DAMASCENE_UNROLL
      for (int y = 0; y < input_rows; ++y)
        pixels[y] = load_tiles(lines + y * pitch + LayerLayout::slot_of(dx, Stride));
      DAMASCENE_UNROLL
      for (int dy = 0; dy < Kernel; ++dy) {
        DAMASCENE_UNROLL
        for (int group = 0; group < Groups; ++group) {
          const uint4 w = weights[(group * taps + dy * Kernel + dx) * warp_size];
          DAMASCENE_UNROLL
          for (int y = 0; y < Rows; ++y) {
            multiply_add(pixels[y * Stride + dy], {w.x, w.y}, sums_[y][2 * group]);
            multiply_add(pixels[y * Stride + dy], {w.z, w.w}, sums_[y][2 * group + 1]);
          }
        }
      }
    }
  }

  /// Calls `visit(y, x, channel / 8, sum, next sum)` for this lane's pairs of neighbouring
  /// channels.
  template <class Visit>
  __device__ __forceinline__ void for_each_pair(const Visit& visit) {
    DAMASCENE_UNROLL
    for (int i = 0; i < Rows * 2 * Groups * 2; ++i) {
      const int row = i / (4 * Groups), octet = i / 2 % (2 * Groups), half = i % 2;
      visit(top_ + warp_row_ + row, left_ + threadIdx.x / 4 + 8 * half,
            2 * (first_group_ + warp_group_) + octet, sums_[row][octet][2 * half],
            sums_[row][octet][2 * half + 1]);
    }
  }

  __device__ static Index pair_at(int octet, int y, int x, int height, int width) {
    return (Index{octet} * height * width + y * width + x) * 4 + threadIdx.x % 4;
  }

  /// Returns where this block's image begins in a tensor of pairs with the result's channels.
  template <class Pair>
  __device__ Pair* own_image(Pair* tensor, int height, int width) const {
    return tensor + Index{8} * (blockIdx.y * args_.output_groups) * (height * width);
  }

  // Lanes beyond the border read the last pixel, so that the loads need no branches.
  __device__ void add_residual() {
    const __half2* residual = own_image(args_.residual, args_.height, args_.width);
    for_each_pair([&](int y, int x, int octet, float& first, float& second) {
      const float2 other = __half22float2(residual[pair_at(
          octet, min(y, args_.height - 1), min(x, args_.width - 1), args_.height, args_.width)]);
      first += other.x;
      second += other.y;
    });
  }

  __device__ void add_upsampled() {
    const int height = divide_up(args_.height, 2), width = divide_up(args_.width, 2);
    const __half2* residual = own_image(args_.residual, height, width);
    for_each_pair([&](int y, int x, int octet, float& first, float& second) {
      const auto at = [&](int row, int column) {
        return __half22float2(residual[pair_at(octet, row, column, height, width)]);
      };
      const int own_row = min(y / 2, height - 1), own_column = min(x / 2, width - 1);
      const int row = ops::nearer_cell(y, height), column = ops::nearer_cell(x, width);
      const float2 own = at(own_row, own_column), beside = at(own_row, column);
      const float2 above = at(row, own_column), corner = at(row, column);
      first = ops::plus_upsampled(first, own.x, beside.x, above.x, corner.x);
      second = ops::plus_upsampled(second, own.y, beside.y, above.y, corner.y);
    });
  }

  __device__ void write_halves() {
    const float lowest = args_.relu ? 0 : -INFINITY;
    unsigned* output = own_image(static_cast<unsigned*>(args_.output), args_.height, args_.width);
    for_each_pair([&](int y, int x, int octet, float& first, float& second) {
      if (y < args_.height && x < args_.width)
        output[pair_at(octet, y, x, args_.height, args_.width)] =
            as_halves(fmaxf(first, lowest), fmaxf(second, lowest));
    });
  }

  __device__ void write_remainders() {
    const float lowest = args_.relu ? 0 : -INFINITY;
    unsigned* output = own_image(args_.remainders, args_.height, args_.width);
    for_each_pair([&](int y, int x, int octet, float& first, float& second) {
      const float2 whole{fmaxf(first, lowest), fmaxf(second, lowest)};
      const float2 rounded = as_floats(as_halves(whole.x, whole.y));
      if (y < args_.height && x < args_.width)
        output[pair_at(octet, y, x, args_.height, args_.width)] =
            as_halves(whole.x - rounded.x, whole.y - rounded.y);
    });
  }

  __device__ void write_floats() {
    const float lowest = args_.relu ? 0 : -INFINITY;
    for_each_pair([&](int y, int x, int octet, float& first, float& second) {
      const int channel = 8 * octet + 2 * (threadIdx.x % 4);
      if (y >= args_.height || x >= args_.width || channel >= args_.float_outputs) return;
      const Index pixel = (Index{blockIdx.y} * args_.height + y) * args_.width + x;
      float* own = static_cast<float*>(args_.output) + pixel * args_.float_outputs + channel;
      own[0] = fmaxf(first, lowest);
      if (channel + 1 < args_.float_outputs) own[1] = fmaxf(second, lowest);
    });
  }

  const LayerArguments& args_;
  const LayerLayout& layout_;
  int first_group_, top_, left_, warp_row_, warp_group_;
  float sums_[Rows][2 * Groups][4];
};

template <int Kernel, int Stride, int Rows, int Groups>
__global__ void __launch_bounds__(warp_size* LayerLayout::max_warps)
    layer_kernel(const __grid_constant__ LayerArguments arguments) {
  LayerBlock<Kernel, Stride, Rows, Groups>(arguments).run();
}

using LayerKernel = void (*)(LayerArguments);

template <int Kernel, int Stride>
LayerKernel layer_kernel_with(const LayerLayout& layout) {
  const LayerKernel kernels[3][2] = {
      {layer_kernel<Kernel, Stride, 1, 1>, layer_kernel<Kernel, Stride, 1, 2>},
      {layer_kernel<Kernel, Stride, 2, 1>, layer_kernel<Kernel, Stride, 2, 2>},
      {layer_kernel<Kernel, Stride, 4, 1>, layer_kernel<Kernel, Stride, 4, 2>}};
  return kernels[layout.rows_per_warp / 2][layout.groups_per_warp - 1];
}

inline LayerKernel layer_kernel_for(const LayerLayout& layout) {
  if (layout.kernel == 3)
    return layout.stride == 1 ? layer_kernel_with<3, 1>(layout) : layer_kernel_with<3, 2>(layout);
  return layout.stride == 1 ? layer_kernel_with<1, 1>(layout) : layer_kernel_with<1, 2>(layout);
}

}  // namespace damascene::detail::cuda
