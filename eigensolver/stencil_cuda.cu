#include <cuda_pipeline_primitives.h>

#include "core/launch.cuh"
#include "plans.hpp"
#include "quad.cuh"

namespace damascene::detail::cuda {
namespace {

/// The disc is a 9x9 square without its corners, plus four tips.
constexpr int square_radius = stencil_radius - 1;
constexpr int square_side = 2 * square_radius + 1;
/// This launch bound leaves registers for three blocks on a multiprocessor.
constexpr int resident_threads = 3 * StencilLayout::max_warps * warp_size;

struct StencilArguments {
  StencilView stencil;
  Product product;
  StencilLayout layout;
  /// `links` [dx][dy] says where the square's weights lie.
  Index links[square_side][square_side];
};

/// Starts the copies that fill the tile. Beyond the border the weights are 0, so any pixel will do.
template <int Columns>
__device__ void fetch_tile(const StencilArguments& args, Index top, Index left, int first_column) {
  constexpr int quads = Columns / quad_floats;
  constexpr int pitch = spread_pitch(Columns);
  constexpr int tile_width = StencilLayout::tile_width;
  const auto clamp = [](Index index, Index size) { return min(max(index, 0), size - 1); };
  for (int entry = threadIdx.x; entry < quads * tile_width; entry += warp_size) {
    const float* column =
        args.product.x + first_column + entry % quads * quad_floats +
        clamp(left + entry / quads - stencil_radius, args.stencil.width) * args.product.width;
    float* target = shared_at<float>(args.layout.tile_at()) + entry / quads * pitch +
                    entry % quads * quad_floats;
    for (int row = threadIdx.y; row < args.layout.tile_rows(); row += args.layout.warps) {
      const Index y = clamp(top + row - stencil_radius, args.stencil.height);
      __pipeline_memcpy_async(target + row * tile_width * pitch,
                              column + y * args.stencil.width * args.product.width, sizeof(Quad));
    }
  }
  __pipeline_commit();
}

/// A thread computes every second quad of columns for four vertically adjacent pixels, so that each
/// value of x it reads serves several. It loads each column of weights one step ahead.
template <int Columns>
__global__ void __launch_bounds__(resident_threads, 1)
    stencil_product(const __grid_constant__ StencilArguments args) {
  constexpr int quads = Columns / block_step;
  constexpr int pitch = spread_pitch(Columns);
  constexpr int tile_width = StencilLayout::tile_width;
  const StencilView& stencil = args.stencil;
  const unsigned parts = args.product.width / Columns;
  const auto tiles_across =
      static_cast<unsigned>(divide_up(stencil.width, StencilLayout::pixels_across));
  const Index top = Index{blockIdx.x / parts / tiles_across} * args.layout.rows();
  const Index left = Index{blockIdx.x / parts % tiles_across} * StencilLayout::pixels_across;
  fetch_tile<Columns>(args, top, left, blockIdx.x % parts * Columns);

  const Index y = top + threadIdx.y * stencil_rows;
  const Index x = left + threadIdx.x / 2;
  const int first_column = blockIdx.x % parts * Columns + threadIdx.x % 2 * quad_floats;
  const bool has_pixels = y < stencil.height && x < stencil.width;
  const float* pixels = has_pixels ? stencil.pixel(y, x) : stencil.weights;
  const auto load_column = [&](int column, float(&weights)[stencil_rows][square_side]) {
    DAMASCENE_UNROLL
    for (int tap = 0; tap < square_side; ++tap) {
      const bool corner = tap % (square_side - 1) == 0 && column % (square_side - 1) == 0;
      const float* first = pixels + args.links[column][tap];
      DAMASCENE_UNROLL
      for (int i = 0; i < stencil_rows; ++i)
        weights[i][tap] = corner ? 0.0F : __ldg(first + i * stencil.pitch);
    }
  };
  const auto load_tips = [&](float(&weights)[stencil_rows][square_side]) {
    DAMASCENE_UNROLL
    for (int i = 0; i < stencil_rows; ++i) {
      const float* pixel = pixels + i * stencil.pitch;
      weights[i][0] = __ldg(pixel + stencil.link(-stencil_radius, 0));
      weights[i][1] = __ldg(pixel + stencil.link(0, -stencil_radius));
      weights[i][2] = __ldg(pixel + stencil.link(0, stencil_radius));
      weights[i][3] = __ldg(pixel + stencil.link(stencil_radius, 0));
    }
  };
  float even[stencil_rows][square_side];
  float odd[stencil_rows][square_side];
  load_column(0, even);
  __pipeline_wait_prior(0);
  __syncthreads();
  if (!has_pixels) return;

  const float* centre = shared_at<float>(args.layout.tile_at()) + threadIdx.x % 2 * quad_floats +
                        ((threadIdx.y * stencil_rows + stencil_radius) * tile_width +
                         threadIdx.x / 2 + stencil_radius) *
                            pitch;
  const auto read = [&](int row, int dx, int quad) {
    return Quad::load(centre + (row * tile_width + dx) * pitch + quad * block_step);
  };
  Quad sums[stencil_rows][quads] = {};
  const auto add_column = [&](int column, const float(&weights)[stencil_rows][square_side]) {
    DAMASCENE_UNROLL
    for (int row = 0; row < stencil_rows + square_side - 1; ++row) {
      DAMASCENE_UNROLL
      for (int quad = 0; quad < quads; ++quad) {
        const Quad value = read(row - square_radius, column - square_radius, quad);
        DAMASCENE_UNROLL
        for (int i = 0; i < stencil_rows; ++i) {
          if (within(row - i, square_side))
            sums[i][quad] = sums[i][quad] + weights[i][row - i] * value;
        }
      }
    }
  };
#pragma unroll 1
  for (int column = 0; column < square_side - 1; column += 2) {
    load_column(column + 1, odd);
    add_column(column, even);
    load_column(column + 2, even);
    add_column(column + 1, odd);
  }
  load_tips(odd);
  add_column(square_side - 1, even);

  DAMASCENE_UNROLL
  for (int i = 0; i < stencil_rows; ++i) {
    const Index node = min(y + i, stencil.height - 1) * stencil.width + x;
    DAMASCENE_UNROLL
    for (int quad = 0; quad < quads; ++quad) {
      const Quad neighbours = sums[i][quad] + odd[i][0] * read(i - stencil_radius, 0, quad) +
                              odd[i][1] * read(i, -stencil_radius, quad) +
                              odd[i][2] * read(i, stencil_radius, quad) +
                              odd[i][3] * read(i + stencil_radius, 0, quad);
      const Quad own = read(i, 0, quad);
      sums[i][quad] =
          args.product.result<Quad>(node, first_column + quad * block_step, own, own - neighbours);
    }
  }
  // The stores come last, or each would hold up the loads of the terms behind it.
  DAMASCENE_UNROLL
  for (int i = 0; i < stencil_rows; ++i) {
    if (y + i >= stencil.height) break;
    float* out =
        args.product.out + ((y + i) * stencil.width + x) * args.product.width + first_column;
    DAMASCENE_UNROLL
    for (int quad = 0; quad < quads; ++quad) Quad::store(out + quad * block_step, sums[i][quad]);
  }
}

}  // namespace

void apply_stencil(Context& context, const StencilView& stencil, const Product& product) {
  const StencilPlan plan =
      plan_stencil({stencil.height, stencil.width}, product.width, limits_of(context));
  StencilArguments args{stencil, product, plan.layout};
  for (int dx = -square_radius; dx <= square_radius; ++dx) {
    for (int dy = -square_radius; dy <= square_radius; ++dy) {
      if (in_stencil(dy, dx))
        args.links[dx + square_radius][dy + square_radius] = stencil.link(dy, dx);
    }
  }
  const std::array kernels{stencil_product<8>, stencil_product<16>, stencil_product<24>};
  launch(context, plan.launch, kernels[plan.layout.columns / block_step - 1], args);
}

}  // namespace damascene::detail::cuda
