#include <cuda_pipeline_primitives.h>

#include "core/launch.cuh"
#include "cuda_libraries.hpp"
#include "plans.hpp"
#include "quad.cuh"

namespace damascene::detail::cuda {
namespace {

/// Starts to copy a warp's nodes to shared memory. Each input is committed as its own batch, so
/// that it can be awaited separately.
template <int Width>
__device__ void fetch_nodes(const CombineProblem& problem, const CombineLayout& layout,
                            Index first_node) {
  constexpr int quads = Width / quad_floats;
  DAMASCENE_UNROLL
  for (int input = 0; input < CombineProblem::max_inputs; ++input) {
    float* tile = shared_at<float>(layout.tile_at(threadIdx.y, input));
    DAMASCENE_UNROLL
    for (int turn = 0; turn < quads; ++turn) {
      const int row = (turn * warp_size + threadIdx.x) / quads;
      const int column = (turn * warp_size + threadIdx.x) % quads * quad_floats;
      if (input >= problem.input_count) continue;
      __pipeline_memcpy_async(
          tile + row * CombineLayout::pitch(Width) + column,
          problem.inputs[input] + min(first_node + row, problem.nodes - 1) * Width + column,
          sizeof(Quad));
    }
    __pipeline_commit();
  }
}

/// A warp takes 32 nodes at a time and reads them whole before it writes, so outputs may alias
/// inputs. A lane computes every second quad of one output, for a few nodes.
template <int Width, int Outputs>
__global__ void __launch_bounds__(warp_size* CombineLayout::max_warps, Width < 32 ? 4 : 2)
    combine_blocks(const __grid_constant__ CombineProblem problem, const CombineLayout layout) {
  follow_previous_kernel();
  constexpr int quads = Width / block_step;
  constexpr int rows = 2 * Outputs;
  constexpr int row_step = warp_size / rows;
  const int first_row = threadIdx.x / 2 % row_step;
  const int output = threadIdx.x / 2 / row_step;
  const int first_column = threadIdx.x % 2 * quad_floats;

  float* coefficients = shared_at<float>(layout.coefficients_at());
  for (int at = (threadIdx.y * warp_size + threadIdx.x) * quad_floats; at < layout.coefficients();
       at += layout.warps * warp_size * quad_floats) {
    __pipeline_memcpy_async(coefficients + at, problem.coefficients + at, sizeof(Quad));
  }
  __pipeline_commit();
  const Index stride = Index{gridDim.x} * layout.warps * warp_size;
  Index first_node = (Index{threadIdx.y} * gridDim.x + blockIdx.x) * warp_size;
  fetch_nodes<Width>(problem, layout, first_node);
  __pipeline_wait_prior(CombineProblem::max_inputs);
  __syncthreads();

  for (; first_node < problem.nodes; first_node += stride) {
    Quad sums[rows][quads] = {};
    for (int input = 0; input < problem.input_count; ++input) {
      if (input == 0) __pipeline_wait_prior(2);
      if (input == 1) __pipeline_wait_prior(1);
      if (input == 2) __pipeline_wait_prior(0);
      __syncwarp();
      const float* tile = shared_at<float>(layout.tile_at(threadIdx.y, input)) +
                          first_row * CombineLayout::pitch(Width);
      const float* factors =
          coefficients + (input * Width * Outputs + output) * Width + first_column;
#pragma unroll 2
      for (int column = 0; column < Width; column += quad_floats) {
        Quad values[rows];
        DAMASCENE_UNROLL
        for (int row = 0; row < rows; ++row)
          values[row] = Quad::load(tile + row * row_step * CombineLayout::pitch(Width) + column);
        DAMASCENE_UNROLL
        for (int entry = 0; entry < quad_floats * quads; ++entry) {
          const int k = entry / quads;
          const int quad = entry % quads;
          const Quad factor =
              Quad::load(factors + (column + k) * Outputs * Width + quad * block_step);
          DAMASCENE_UNROLL
          for (int row = 0; row < rows; ++row)
            sums[row][quad] = sums[row][quad] + values[row].values[k] * factor;
        }
      }
    }
    __syncwarp();
    if (first_node + stride < problem.nodes)
      fetch_nodes<Width>(problem, layout, first_node + stride);
    DAMASCENE_UNROLL
    for (int row = 0; row < rows; ++row) {
      const Index node = first_node + first_row + row * row_step;
      if (node >= problem.nodes) break;
      DAMASCENE_UNROLL
      for (int quad = 0; quad < quads; ++quad)
        Quad::store(problem.outputs[output] + node * Width + first_column + quad * block_step,
                    sums[row][quad]);
    }
  }
  __pipeline_wait_prior(0);
}

static_assert(max_width_without_cublas == 4 * block_step);

template <int Outputs>
auto combine_kernel(int width) {
  return std::array{combine_blocks<8, Outputs>, combine_blocks<16, Outputs>,
                    combine_blocks<24, Outputs>,
                    combine_blocks<32, Outputs>}[width / block_step - 1];
}

}  // namespace

void combine(Context& context, const CombineProblem& problem) {
  if (problem.width > max_width_without_cublas) return cublas_combine(context, problem);
  const CombinePlan plan = plan_combine(problem, limits_of(context));
  launch_closely(context, plan.launch,
                 problem.output_count == 1 ? combine_kernel<1>(problem.width)
                                           : combine_kernel<2>(problem.width),
                 problem, plan.layout);
}

}  // namespace damascene::detail::cuda
