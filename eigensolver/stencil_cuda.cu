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
  Product product;  ///< Its terms' factors are divided by `-a_factor`, which is never 0.
  StencilLayout layout;
  /// `links` [dx][dy] points to the first pixel's weight for each of the square's offsets.
  const float* links[square_side][square_side];
  const float* tips[4];
};

/// Unlike a load of constants, this one stays before a `__syncwarp`. The assembler would move it
/// down to its first use, to save registers.
__device__ __forceinline__ float load_early(const float* weight) {
  float value = 0;
  asm volatile("ld.global.ca.f32 %0, [%1];" : "=f"(value) : "l"(weight) : "memory");
  return value;
}

/// Starts the copies that fill the tile. Beyond the border the weights are 0, so any pixel will do.
template <int Columns>
__device__ void fetch_tile(const StencilArguments& args, Index top, Index left, int first_column) {
  constexpr int quads = Columns / quad_floats;
  constexpr int pitch = spread_pitch(Columns);
  constexpr int tile_width = StencilLayout::tile_width;
  const auto clamp = [](Index index, Index size) { return min(max(index, 0), size - 1); };
  constexpr int turns = divide_up(quads * tile_width, warp_size);
  const Index first_x = max(left - stencil_radius, 0);
  int sources[turns], targets[turns];
  DAMASCENE_UNROLL
  for (int turn = 0; turn < turns; ++turn) {
    const int entry = turn * warp_size + threadIdx.x, column = entry % quads * quad_floats;
    const auto pixel = static_cast<int>(
        clamp(left + entry / quads - stencil_radius, args.stencil.width) - first_x);
    sources[turn] = pixel * args.product.width + column;
    targets[turn] = entry / quads * pitch + column;
  }
#pragma unroll 1
  for (int row = threadIdx.y; row < args.layout.tile_rows(); row += args.layout.warps) {
    const Index y = clamp(top + row - stencil_radius, args.stencil.height);
    const float* source =
        args.product.x + (y * args.stencil.width + first_x) * args.product.width + first_column;
    float* target = shared_at<float>(args.layout.tile_at()) + row * tile_width * pitch;
    DAMASCENE_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      if (turn * warp_size + threadIdx.x < quads * tile_width)
        __pipeline_memcpy_async(target + targets[turn], source + sources[turn], sizeof(Quad));
    }
  }
  __pipeline_commit();
}

/// A thread computes every second quad of columns for four vertically adjacent pixels, so that each
/// value of x it reads serves several. It loads each column of weights one step ahead.
template <int Columns>
__global__ void __launch_bounds__(resident_threads, 1)
    stencil_product(const __grid_constant__ StencilArguments args) {
  follow_previous_kernel();
  constexpr int quads = Columns / block_step;
  constexpr int pitch = spread_pitch(Columns);
  constexpr int tile_width = StencilLayout::tile_width;
  const StencilView& stencil = args.stencil;
  const unsigned block = stencil.is_reversed ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const unsigned parts = args.product.width / Columns;
  const auto tiles_across =
      static_cast<unsigned>(divide_up(stencil.width, StencilLayout::pixels_across));
  const Index top = Index{block / parts / tiles_across} * args.layout.rows();
  const Index left = Index{block / parts % tiles_across} * StencilLayout::pixels_across;
  fetch_tile<Columns>(args, top, left, block % parts * Columns);

  const Index y = top + threadIdx.y * stencil_rows;
  const Index x = left + threadIdx.x / 2;
  const int first_column = block % parts * Columns + threadIdx.x % 2 * quad_floats;
  const bool has_pixels = y < stencil.height && x < stencil.width;
  // No GPU holds 41 planes whose places need more than 32 bits.
  unsigned pixels[stencil_rows];
  DAMASCENE_UNROLL
  for (int i = 0; i < stencil_rows; ++i) pixels[i] = has_pixels ? (y + i) * stencil.pitch + x : 0;
  const auto load_column = [&](int column, float(&weights)[stencil_rows][square_side]) {
    DAMASCENE_UNROLL
    for (int tap = 0; tap < square_side; ++tap) {
      const bool corner = tap % (square_side - 1) == 0 && column % (square_side - 1) == 0;
      const float* first = args.links[column][tap];
      DAMASCENE_UNROLL
      for (int i = 0; i < stencil_rows; ++i)
        weights[i][tap] = corner ? 0.0F : load_early(first + pixels[i]);
    }
  };
  const auto load_tips = [&](float(&weights)[stencil_rows][square_side]) {
    DAMASCENE_UNROLL
    for (int i = 0; i < stencil_rows; ++i) {
      DAMASCENE_UNROLL
      for (int tip = 0; tip < 4; ++tip) weights[i][tip] = load_early(args.tips[tip] + pixels[i]);
    }
  };
  float even[stencil_rows][square_side];
  float odd[stencil_rows][square_side];
  const auto node_of = [&](int row) {
    return min(y + row, stencil.height - 1) * stencil.width + min(x, stencil.width - 1);
  };
  // The sums start from the terms, whose loads so share the wait for the tile.
  Quad sums[stencil_rows][quads] = {};
  DAMASCENE_UNROLL
  for (const Term& term : args.product.terms) {
    if (term.block == nullptr) continue;
    DAMASCENE_UNROLL
    for (int i = 0; i < stencil_rows * quads; ++i) {
      const float* own = term.block + node_of(i / quads) * args.product.width + first_column;
      sums[i / quads][i % quads] =
          sums[i / quads][i % quads] + term.factor * Quad::load(own + i % quads * block_step);
    }
  }
  load_column(0, even);
  __pipeline_wait_prior(0);
  __syncthreads();
  if (y >= stencil.height) return;

  const float* centre = shared_at<float>(args.layout.tile_at()) + threadIdx.x % 2 * quad_floats +
                        ((threadIdx.y * stencil_rows + stencil_radius) * tile_width +
                         threadIdx.x / 2 + stencil_radius) *
                            pitch;
  const auto read = [&](int row, int dx, int quad) {
    return Quad::load(centre + (row * tile_width + dx) * pitch + quad * block_step);
  };
  const auto add_column = [&](int column, const float(&weights)[stencil_rows][square_side]) {
    __syncwarp();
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
  for (int column = 0; column < square_radius; ++column) {
    // Opposite columns read the same planes, so the second finds most of them in the L1 cache.
    load_column(square_side - 1 - column, odd);
    add_column(column, even);
    load_column(column + 1, even);
    add_column(square_side - 1 - column, odd);
  }
  load_tips(odd);
  add_column(square_radius, even);

  DAMASCENE_UNROLL
  for (int i = 0; i < stencil_rows; ++i) {
    DAMASCENE_UNROLL
    for (int quad = 0; quad < quads; ++quad) {
      const Quad neighbours = sums[i][quad] + odd[i][0] * read(i - stencil_radius, 0, quad) +
                              odd[i][1] * read(i, -stencil_radius, quad) +
                              odd[i][2] * read(i, stencil_radius, quad) +
                              odd[i][3] * read(i + stencil_radius, 0, quad);
      const Quad own = read(i, 0, quad);
      sums[i][quad] =
          args.product.without_terms<Quad>(first_column + quad * block_step, own, own - neighbours);
    }
  }
  DAMASCENE_UNROLL
  for (int i = 0; i < stencil_rows; ++i) {
    if (y + i >= stencil.height || !has_pixels) break;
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
  Product scaled = product;
  for (Term& term : scaled.terms) term.factor /= -product.a_factor;
  const auto weights = [&](int dy, int dx) { return stencil.weights + stencil.link(dy, dx); };
  StencilArguments args{stencil, scaled, plan.layout};
  for (int dx = -square_radius; dx <= square_radius; ++dx) {
    for (int dy = -square_radius; dy <= square_radius; ++dy) {
      if (in_stencil(dy, dx)) args.links[dx + square_radius][dy + square_radius] = weights(dy, dx);
    }
  }
  args.tips[0] = weights(-stencil_radius, 0);
  args.tips[1] = weights(0, -stencil_radius);
  args.tips[2] = weights(0, stencil_radius);
  args.tips[3] = weights(stencil_radius, 0);
  const std::array kernels{stencil_product<8>, stencil_product<16>, stencil_product<24>};
  launch_closely(context, plan.launch, kernels[plan.layout.columns / block_step - 1], args);
}

}  // namespace damascene::detail::cuda
