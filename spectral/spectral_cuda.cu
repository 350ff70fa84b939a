#include <cuda_pipeline_primitives.h>

#include "affinity_ops.hpp"
#include "core/float_pair.hpp"
#include "core/for_each.cuh"
#include "global_cue_ops.hpp"
#include "spb_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(PixelAffinity);
DAMASCENE_INSTANTIATE_FOR_EACH(LinkAffinities);
DAMASCENE_INSTANTIATE_FOR_EACH(BorderAffinities);
DAMASCENE_INSTANTIATE_MAXIMA(VectorExtremes);
DAMASCENE_INSTANTIATE_FOR_EACH(RescaleVectors);
DAMASCENE_INSTANTIATE_MAXIMA(AnyContour);
DAMASCENE_INSTANTIATE_FOR_EACH(ClearUnless);
DAMASCENE_INSTANTIATE_FOR_EACH(PoolContours);
DAMASCENE_INSTANTIATE_FOR_EACH(BlendSpb);

namespace {

/// A `DerivativeTile` holds a few vectors with their halo.
struct DerivativeTile {
  static constexpr int warps = 4, rows_per_thread = 2, rows = warps * rows_per_thread;
  static constexpr int vectors = 16, halo = 2 * derivative_radius;
  float values[vectors][rows + halo][warp_size + halo];
};

__global__ void __launch_bounds__(warp_size* DerivativeTile::warps, 5)
    sum_tile_derivatives(const __grid_constant__ SumDerivatives op) {
  using Tile = DerivativeTile;
  constexpr int pitch = warp_size + Tile::halo;
  Tile& tile = *shared_at<Tile>(0);
  const auto [count, height, width] = op.vectors.shape();
  const auto across = static_cast<unsigned>(divide_up(width, warp_size));
  const Index top = Index{blockIdx.x / across} * Tile::rows,
              left = Index{blockIdx.x % across} * warp_size;
  float sums[Tile::rows_per_thread][orientations] = {};
  for (Index first = 0; first < count; first += Tile::vectors) {
    const auto some = static_cast<int>(min(count - first, Tile::vectors));
    for (int i = threadIdx.y * warp_size + threadIdx.x; i < (Tile::rows + Tile::halo) * pitch;
         i += Tile::warps * warp_size) {
      const float* source = &op.vectors(first, mirror(top + i / pitch - derivative_radius, height),
                                        mirror(left + i % pitch - derivative_radius, width));
      for (int vector = 0; vector < some; ++vector, source += op.vectors.stride(0))
        __pipeline_memcpy_async(&tile.values[vector][i / pitch][i % pitch], source, sizeof(float));
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
#pragma unroll 1
    for (int vector = 0; vector < some; ++vector) {
      const float weight = op.weights[first + vector];
      if (weight == 0) continue;
      const float* window = &tile.values[vector][threadIdx.y * Tile::rows_per_thread][threadIdx.x];
      FloatPair derivatives[orientations] = {};
      op.differentiate(
          [&](int row, int column) {
            return FloatPair{window[row * pitch + column], window[(row + 1) * pitch + column]};
          },
          derivatives);
      DAMASCENE_UNROLL
      for (int o = 0; o < orientations; ++o) {
        sums[0][o] += weight * fabsf(derivatives[o].first);
        sums[1][o] += weight * fabsf(derivatives[o].second);
      }
    }
    __syncthreads();
  }
  DAMASCENE_UNROLL
  for (int i = 0; i < Tile::rows_per_thread; ++i) {
    const Index y = top + threadIdx.y * Tile::rows_per_thread + i, x = left + threadIdx.x;
    if (y >= height || x >= width) break;
    DAMASCENE_UNROLL
    for (int o = 0; o < orientations; ++o) op.spb(o, y, x) = sums[i][o];
  }
}

}  // namespace

void sum_derivatives(Context& context, const SumDerivatives& op) {
  const Index tiles =
      divide_up(op.spb.shape(1), DerivativeTile::rows) * divide_up(op.spb.shape(2), warp_size);
  launch(context,
         {SumDerivatives::name,
          {tiles, 1, 1},
          {warp_size, DerivativeTile::warps},
          sizeof(DerivativeTile)},
         sum_tile_derivatives, op);
}

}  // namespace damascene::detail::cuda
