// Narrow blocks are bound by memory bandwidth, so one kernel reads each block once for
// all its products.
#include <cuda_pipeline_primitives.h>

#include "core/launch.cuh"
#include "core/workspace.hpp"
#include "cuda_libraries.hpp"
#include "plans.hpp"
#include "quad.cuh"

namespace damascene::detail::cuda {
namespace {

template <int Width>
__device__ void fetch_slab(const GramProblem& problem, const GramLayout& layout, Index first_node,
                           int stage) {
  constexpr int quads = Width / quad_floats;
  for (int entry = threadIdx.x; first_node < problem.nodes && entry < layout.rows * quads;
       entry += GramLayout::threads) {
    const int place = entry / quads * spread_pitch(Width) + entry % quads * quad_floats;
    const bool exists = first_node + entry / quads < problem.nodes;
    for (int block = 0; block < layout.blocks; ++block) {
      float* target = shared_at<float>(layout.slab_at(stage, block)) + place;
      if (exists) {
        __pipeline_memcpy_async(
            target, problem.blocks[block] + first_node * Width + entry * quad_floats, sizeof(Quad));
      } else {
        Quad::store(target, {});
      }
    }
  }
  __pipeline_commit();
}

/// A warp sums one product over four rows at a time. Of each eight columns, a lane takes four of
/// the left block and two of the right, so that its neighbours share its reads.
template <int Width>
__global__ void __launch_bounds__(GramLayout::threads, 1)
    partial_gram(const __grid_constant__ GramProblem problem, const GramLayout layout,
                 float* partial) {
  follow_previous_kernel();
  constexpr int groups = Width / block_step;
  constexpr int pitch = spread_pitch(Width);
  constexpr int turns = GramLayout::rows_per_warp;
  const int warp = threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  const int warps_per_pair = GramLayout::warps / problem.pair_count;
  const GramProblem::Pair pair = problem.pairs[warp % problem.pair_count];
  const int share = warp / problem.pair_count;
  const int first_row = share < warps_per_pair ? share * turns + lane / 8 : layout.rows;
  const int left_column = lane % 2 * quad_floats;
  const int right_column = lane / 2 % 4 * 2;

  const Index stride = Index{gridDim.x} * layout.rows;
  const Index first_node = Index{blockIdx.x} * layout.rows;
  for (int stage = 0; stage < GramLayout::stages - 1; ++stage)
    fetch_slab<Width>(problem, layout, first_node + stage * stride, stage);
  Quad sums[2 * groups][groups] = {};
  int stage = 0;
  for (Index node = first_node; node < problem.nodes; node += stride) {
    __pipeline_wait_prior(GramLayout::stages - 2);
    __syncthreads();
    fetch_slab<Width>(problem, layout, node + (GramLayout::stages - 1) * stride,
                      (stage + GramLayout::stages - 1) % GramLayout::stages);
    const float* left = shared_at<float>(layout.slab_at(stage, pair.left)) + left_column;
    const float* right = shared_at<float>(layout.slab_at(stage, pair.right)) + right_column;
#pragma unroll(Width < 32 ? 2 : 1)
    for (int row = first_row; row < layout.rows; row += warps_per_pair * turns) {
      Quad lefts[groups];
      DAMASCENE_UNROLL
      for (int j = 0; j < groups; ++j) lefts[j] = Quad::load(left + row * pitch + j * block_step);
      DAMASCENE_UNROLL
      for (int i = 0; i < groups; ++i) {
        const float2 two = *reinterpret_cast<const float2*>(right + row * pitch + i * block_step);
        DAMASCENE_UNROLL
        for (int j = 0; j < groups; ++j) {
          sums[2 * i][j] = sums[2 * i][j] + two.x * lefts[j];
          sums[2 * i + 1][j] = sums[2 * i + 1][j] + two.y * lefts[j];
        }
      }
    }
    stage = (stage + 1) % GramLayout::stages;
  }

  __syncthreads();
  float* warp_sums = shared_at<float>(layout.warp_sums_at());
  DAMASCENE_UNROLL
  for (int entry = 0; entry < 2 * groups * groups * quad_floats; ++entry) {
    const int i = entry / (groups * quad_floats);
    const int j = entry / quad_floats % groups;
    float sum = sums[i][j].values[entry % quad_floats];
    sum += __shfl_xor_sync(full_warp, sum, 8);
    sum += __shfl_xor_sync(full_warp, sum, 16);
    const int row = j * block_step + left_column + entry % quad_floats;
    if (lane < 8)
      warp_sums[(warp * Width + row) * Width + i / 2 * block_step + right_column + i % 2] = sum;
  }
  __syncthreads();
  const int size = problem.pair_count * Width * Width;
  for (int entry = threadIdx.x; entry < size; entry += GramLayout::threads) {
    float sum = 0;
    for (int other = 0; other < warps_per_pair; ++other) sum += warp_sums[other * size + entry];
    partial[blockIdx.x * size + entry] = sum;
  }
}

constexpr int summing_warps = 32;

/// Sums the partial Gram matrices in float64 and in a fixed order. Each matrix's size is a multiple
/// of the warp size.
__global__ void __launch_bounds__(warp_size* summing_warps)
    sum_pieces(const View<const float, 2> partial, double* sums) {
  follow_previous_kernel();
  __shared__ double warp_sums[summing_warps][warp_size];
  const Index entry = Index{blockIdx.x} * warp_size + threadIdx.x;
  double sum = 0;
#pragma unroll 4
  for (Index piece = threadIdx.y; piece < partial.shape(0); piece += summing_warps)
    sum += partial(piece, entry);
  warp_sums[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0) return;
  for (int warp = 1; warp < summing_warps; ++warp) sum += warp_sums[warp][threadIdx.x];
  sums[entry] = sum;
}

static_assert(max_width_without_cublas == 4 * block_step);

Array<float, 2> own_partial_gram(Context& context, const GramProblem& problem) {
  const GramPlan plan = plan_gram(problem, limits_of(context));
  Array<float, 2> partial(
      context, {plan.launch.grid[0], problem.pair_count * problem.width * problem.width});
  const std::array kernels{partial_gram<8>, partial_gram<16>, partial_gram<24>, partial_gram<32>};
  launch_closely(context, plan.launch, kernels[problem.width / block_step - 1], problem,
                 plan.layout, partial.data());
  return partial;
}

}  // namespace

Index block_algebra_bytes(const Context& context, Index nodes, Index width) {
  if (width > max_width_without_cublas) return library_bytes(nodes, width);
  // Each multiprocessor forms its own partial sums.
  const auto& executor = static_cast<const CudaExecutor&>(*context.state().executor);
  return plane_bytes({width, width}, executor.limits().multiprocessors * GramProblem::max_pairs);
}

void queue_gram(Context& context, const GramProblem& problem, double* sums) {
  const Array<float, 2> partial = problem.width > max_width_without_cublas
                                      ? cublas_partial_gram(context, problem)
                                      : own_partial_gram(context, problem);
  const LaunchPlan plan{{"eigensolver", "sum_pieces"},
                        {partial.shape(1) / warp_size, 1, 1},
                        {warp_size, summing_warps}};
  launch_closely(context, plan, sum_pieces, partial.view(), sums);
}

std::vector<double> gram(Context& context, const GramProblem& problem) {
  const auto sums =
      pinned_buffer<double>(context, Index{problem.pair_count} * problem.width * problem.width);
  queue_gram(context, problem, sums.data());
  context.synchronize();
  return {sums.data(), sums.data() + sums.size()};
}

}  // namespace damascene::detail::cuda
