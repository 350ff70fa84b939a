// Narrow blocks are bound by memory, so these kernels read each block once for all their products.
#include "core/launch.cuh"
#include "eigensolver/cuda_libraries.hpp"
#include "eigensolver/plans.hpp"
#include "eigensolver/quad.cuh"

namespace damascene::detail::cuda {
namespace {

template <int Width>
__device__ void load_slab(const GramProblem& problem, const GramLayout& layout, Index first_node) {
  constexpr int quads = Width / quad_floats;
  constexpr int turns = divide_up(GramLayout::rows * quads, GramLayout::threads);
  Quad values[GramProblem::max_blocks][turns];
  const auto for_each_entry = [&](const auto& visit) {
    DAMASCENE_UNROLL
    for (int block = 0; block < GramProblem::max_blocks; ++block) {
      DAMASCENE_UNROLL
      for (int turn = 0; turn < turns; ++turn) {
        const int entry = turn * GramLayout::threads + threadIdx.x;
        if (block < layout.blocks && entry < GramLayout::rows * quads)
          visit(block, entry, values[block][turn]);
      }
    }
  };
  // All loads first, so that their latencies overlap.
  for_each_entry([&](int block, int entry, Quad& value) {
    value = first_node + entry / quads < problem.nodes
                ? Quad::load(problem.blocks[block] + first_node * Width + entry * quad_floats)
                : Quad{};
  });
  for_each_entry([&](int block, int entry, Quad& value) {
    Quad::store(shared_at<float>(layout.block_at(block)) + entry / quads * layout.pitch() +
                    entry % quads * quad_floats,
                value);
  });
}

/// A thread sums an 8x8 tile of one product: a quad from each half of both blocks' columns.
template <int Width>
__global__ void __launch_bounds__(GramLayout::threads, 2)
    partial_gram(const __grid_constant__ GramProblem problem, const GramLayout layout,
                 float* partial) {
  constexpr int side = GramLayout::tile_side;
  constexpr int tiles_across = Width / side;
  constexpr int half = Width / 2;
  const int tile = threadIdx.x / layout.threads_per_tile;
  const int turn = threadIdx.x % layout.threads_per_tile;
  const bool has_tile = tile < problem.pair_count * tiles_across * tiles_across;
  const int pair = has_tile ? tile / (tiles_across * tiles_across) : 0;
  const int left_column = tile / tiles_across % tiles_across * quad_floats;
  const int right_column = tile % tiles_across * quad_floats;
  const float* left = shared_at<float>(layout.block_at(problem.pairs[pair].left)) + left_column;
  const float* right = shared_at<float>(layout.block_at(problem.pairs[pair].right)) + right_column;

  Quad sums[side][2] = {};
  for (Index first = Index{blockIdx.x} * GramLayout::rows; first < problem.nodes;
       first += Index{gridDim.x} * GramLayout::rows) {
    load_slab<Width>(problem, layout, first);
    __syncthreads();
    for (int row = turn; has_tile && row < GramLayout::rows; row += layout.threads_per_tile) {
      const int at = row * layout.pitch();
      const Quad lefts[2] = {Quad::load(left + at), Quad::load(left + at + half)};
      const Quad rights[2] = {Quad::load(right + at), Quad::load(right + at + half)};
      DAMASCENE_UNROLL
      for (int i = 0; i < side; ++i) {
        const float factor = lefts[i / quad_floats].values[i % quad_floats];
        sums[i][0] = sums[i][0] + factor * rights[0];
        sums[i][1] = sums[i][1] + factor * rights[1];
      }
    }
    __syncthreads();
  }

  for (int distance = layout.threads_per_tile / 2; distance > 0; distance /= 2) {
    DAMASCENE_UNROLL
    for (int entry = 0; entry < side * side; ++entry) {
      float& sum = sums[entry / side][entry % side / quad_floats].values[entry % quad_floats];
      sum += __shfl_xor_sync(full_warp, sum, distance);
    }
  }
  if (!has_tile || turn != 0) return;
  float* product = partial + (Index{blockIdx.x} * problem.pair_count + pair) * Width * Width;
  DAMASCENE_UNROLL
  for (int i = 0; i < side; ++i) {
    float* row =
        product + (left_column + i / quad_floats * half + i % quad_floats) * Width + right_column;
    Quad::store(row, sums[i][0]);
    Quad::store(row + half, sums[i][1]);
  }
}

constexpr int summing_warps = 32;

/// In float64 and in a fixed order. A product's size is a multiple of the warp's.
__global__ void __launch_bounds__(warp_size* summing_warps)
    sum_pieces(const View<const float, 2> partial, double* sums) {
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

/// A thread reads all of its node before it writes, so outputs may be inputs.
template <int Width, int Outputs>
__global__ void __launch_bounds__(CombineLayout::threads)
    combine_blocks(const __grid_constant__ CombineProblem problem, const CombineLayout layout) {
  constexpr int quads = Width / quad_floats;
  Quad* coefficients = shared_at<Quad>(layout.coefficients_at());
  for (int quad = threadIdx.x; quad < layout.coefficients / quad_floats;
       quad += CombineLayout::threads) {
    coefficients[quad] = Quad::load(problem.coefficients + quad * quad_floats);
  }
  __syncthreads();

  const Index node = Index{blockIdx.x} * CombineLayout::threads + threadIdx.x;
  if (node >= problem.nodes) return;
  Quad sums[Outputs * quads] = {};
  for (int input = 0; input < problem.input_count; ++input) {
    Quad values[quads];
    DAMASCENE_UNROLL
    for (int quad = 0; quad < quads; ++quad) {
      values[quad] = Quad::load(problem.inputs[input] + node * Width + quad * quad_floats);
    }
    DAMASCENE_UNROLL
    for (int column = 0; column < Width; ++column) {
      const float value = values[column / quad_floats].values[column % quad_floats];
      DAMASCENE_UNROLL
      for (int quad = 0; quad < Outputs * quads; ++quad) {
        sums[quad] =
            sums[quad] + value * coefficients[(input * Width + column) * Outputs * quads + quad];
      }
    }
  }
  DAMASCENE_UNROLL
  for (int quad = 0; quad < Outputs * quads; ++quad) {
    Quad::store(problem.outputs[quad / quads] + node * Width + quad % quads * quad_floats,
                sums[quad]);
  }
}

static_assert(widest_own_block == 4 * block_step);

Array<float, 2> own_partial_gram(Context& context, const GramProblem& problem) {
  const GramPlan plan = plan_gram(problem, limits_of(context));
  Array<float, 2> partial(
      context, {plan.launch.grid[0], problem.pair_count * problem.width * problem.width});
  const std::array kernels{partial_gram<8>, partial_gram<16>, partial_gram<24>, partial_gram<32>};
  launch(context, plan.launch, kernels[problem.width / block_step - 1], problem, plan.layout,
         partial.data());
  return partial;
}

template <int Outputs>
auto combine_kernel(int width) {
  return std::array{combine_blocks<8, Outputs>, combine_blocks<16, Outputs>,
                    combine_blocks<24, Outputs>,
                    combine_blocks<32, Outputs>}[width / block_step - 1];
}

}  // namespace

std::vector<double> gram(Context& context, const GramProblem& problem) {
  const Array<float, 2> partial = problem.width > widest_own_block
                                      ? cublas_partial_gram(context, problem)
                                      : own_partial_gram(context, problem);
  const Array<double, 1> sums(context, {partial.shape(1)});
  const LaunchPlan plan{
      {"eigensolver", "sum_pieces"}, {sums.size() / warp_size, 1, 1}, {warp_size, summing_warps}};
  launch(context, plan, sum_pieces, partial.view(), sums.data());
  return download_vector(context, sums);
}

void combine(Context& context, const CombineProblem& problem) {
  if (problem.width > widest_own_block) return cublas_combine(context, problem);
  const CombinePlan plan = plan_combine(problem, limits_of(context));
  launch(context, plan.launch,
         problem.output_count == 1 ? combine_kernel<1>(problem.width)
                                   : combine_kernel<2>(problem.width),
         problem, plan.layout);
}

}  // namespace damascene::detail::cuda
