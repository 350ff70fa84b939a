#include <cooperative_groups.h>

#include "core/launch.cuh"
#include "eigensolver/plans.hpp"
#include "eigensolver/quad.cuh"
#include "eigensolver/sparse.hpp"

namespace damascene::detail::cuda {
namespace {

/// Adds W x to `sums` for `stencil_rows` pixels below one another, starting at `pixel`.
/// `read(row, dx, quad)` gives a quad of x at an offset from the first of them.
template <int Quads, class Read>
__device__ __forceinline__ void add_neighbours(const StencilView& stencil, const float* pixel,
                                               const Read& read,
                                               Quad (&sums)[stencil_rows][Quads]) {
  DAMASCENE_UNROLL
  for (int row = -stencil_radius; row < stencil_rows + stencil_radius; ++row) {
    DAMASCENE_UNROLL
    for (int dx = -stencil_radius; dx <= stencil_radius; ++dx) {
      if (!in_stencil(row < 0 ? row : larger(row - stencil_rows + 1, 0), dx)) continue;
      Quad values[Quads];
      DAMASCENE_UNROLL
      for (int quad = 0; quad < Quads; ++quad) values[quad] = read(row, dx, quad);
      DAMASCENE_UNROLL
      for (int i = 0; i < stencil_rows; ++i) {
        if (!in_stencil(row - i, dx)) continue;
        const float weight = pixel[i * stencil.pitch + stencil.link(row - i, dx)];
        DAMASCENE_UNROLL
        for (int quad = 0; quad < Quads; ++quad)
          sums[i][quad] = sums[i][quad] + weight * values[quad];
      }
    }
  }
}

/// A thread is four pixels below one another, times `Quads` x 4 of the block's columns.
template <int Quads>
__global__ void __launch_bounds__(warp_size* StencilLayout::max_warps, Quads == 2   ? 4
                                                                       : Quads == 3 ? 3
                                                                                    : 2)
    stencil_product(const StencilView stencil, const __grid_constant__ Product product,
                    const StencilLayout layout) {
  constexpr int pitch = StencilLayout::pitch;
  const unsigned parts = product.width / (Quads * quad_floats);
  const auto tiles_across = static_cast<unsigned>(divide_up(stencil.width, warp_size));
  const int first_column = blockIdx.x % parts * Quads * quad_floats;
  const Index top = Index{blockIdx.x / parts / tiles_across} * layout.rows();
  const Index left = Index{blockIdx.x / parts % tiles_across} * warp_size;

  Quad* tile = shared_at<Quad>(layout.tile_at());
  const int tile_pixels = layout.tile_pixels();
#pragma unroll 6
  for (int entry = threadIdx.y * warp_size + threadIdx.x; entry < Quads * tile_pixels;
       entry += layout.warps * warp_size) {
    const int pixel = entry / Quads;
    const Index y = top + pixel / pitch - stencil_radius;
    const Index x = left + pixel % pitch - stencil_radius;
    tile[entry % Quads * tile_pixels + pixel] =
        within(y, stencil.height) && within(x, stencil.width)
            ? Quad::load(product.x + (y * stencil.width + x) * product.width + first_column +
                         entry % Quads * quad_floats)
            : Quad{};
  }
  __syncthreads();

  const Index y = top + threadIdx.y * stencil_rows;
  const Index x = left + threadIdx.x;
  if (y >= stencil.height || x >= stencil.width) return;
  const Quad* centre =
      tile + (threadIdx.y * stencil_rows + stencil_radius) * pitch + threadIdx.x + stencil_radius;
  const auto read = [&](int row, int dx, int quad) {
    return centre[quad * tile_pixels + row * pitch + dx];
  };
  Quad sums[stencil_rows][Quads] = {};
  add_neighbours(stencil, stencil.pixel(y, x), read, sums);
  DAMASCENE_UNROLL
  for (int i = 0; i < stencil_rows; ++i) {
    if (y + i >= stencil.height) break;
    DAMASCENE_UNROLL
    for (int quad = 0; quad < Quads; ++quad) {
      const Quad own = read(i, 0, quad);
      product.finish<Quad>((y + i) * stencil.width + x, first_column + quad * quad_floats, own,
                           own - sums[i][quad]);
    }
  }
}

__device__ Quad weighted_neighbours(const SparseView& matrix, Index node, const float* x,
                                    int width) {
  // A batch's loads are all in flight together; their latency is most of a step's time.
  constexpr unsigned batch = 8;
  const SparseRow row = matrix.rows[node];
  Quad sum{};
  for (unsigned first = 0; first < row.count; first += batch) {
    SparseEntry entries[batch];
    DAMASCENE_UNROLL
    for (unsigned i = 0; i < batch; ++i)
      entries[i] = matrix.entries[row.first + smaller(first + i, row.count - 1)];
    DAMASCENE_UNROLL
    for (unsigned i = 0; i < batch; ++i) {
      sum = sum + (first + i < row.count ? entries[i].weight : 0.0F) *
                      Quad::load(x + Index{entries[i].node} * width);
    }
  }
  return sum;
}

__global__ void __launch_bounds__(recurrence_threads)
    sparse_recurrence(const SparseView matrix, const __grid_constant__ Recurrence recurrence,
                      int first_step, int end_step) {
  const unsigned quads = recurrence.width / quad_floats;
  const unsigned nodes_at_once = gridDim.x * blockDim.x / quads;
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  const Index first_node = thread / quads < nodes_at_once ? thread / quads : matrix.nodes;
  const int column = thread % quads * quad_floats;
  for (int step = first_step; step < end_step; ++step) {
    if (step > first_step) cooperative_groups::this_grid().sync();
    const Product product = recurrence.product(step);
    for (Index node = first_node; node < matrix.nodes; node += nodes_at_once) {
      const Quad own = Quad::load(product.x + node * product.width + column);
      product.finish<Quad>(
          node, column, own,
          own - weighted_neighbours(matrix, node, product.x + column, product.width));
    }
  }
}

}  // namespace

void apply_stencil(Context& context, const StencilView& stencil, const Product& product) {
  const StencilPlan plan =
      plan_stencil({stencil.height, stencil.width}, product.width, limits_of(context));
  launch(context, plan.launch,
         plan.layout.quads == 2   ? stencil_product<2>
         : plan.layout.quads == 3 ? stencil_product<3>
                                  : stencil_product<6>,
         stencil, product, plan.layout);
}

void run_recurrence(Context& context, const SparseView& matrix, const Recurrence& recurrence) {
  const LaunchPlan plan = plan_recurrence(matrix.nodes, recurrence.width, limits_of(context));
  const int steps_per_launch = plan.cooperative ? recurrence.steps : 1;
  for (int step = 0; step < recurrence.steps; step += steps_per_launch) {
    launch(context, plan, sparse_recurrence, matrix, recurrence, step, step + steps_per_launch);
  }
}

}  // namespace damascene::detail::cuda
