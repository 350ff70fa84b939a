#include <cuda_pipeline_primitives.h>

#include "core/float_pair.hpp"
#include "core/for_each.cuh"
#include "texton_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(PadGray);
DAMASCENE_INSTANTIATE_FOR_EACH(ListTextons);
DAMASCENE_INSTANTIATE_FOR_EACH(LabelSamples);

namespace {

constexpr int patch_side = 2 * large_filter_radius + 1, patch_pixels = patch_side * patch_side;
constexpr int sample_threads = round_up(patch_pixels, warp_size), label_threads = 128;

template <class T>
__device__ void copy_in_block(const T* source, int count, T* target) {
  for (int i = threadIdx.x; i < count * sizeof(T) / sizeof(uint4); i += blockDim.x)
    reinterpret_cast<uint4*>(target)[i] = __ldg(reinterpret_cast<const uint4*>(source) + i);
}

struct SampleTile {
  static constexpr int samples = 24;
  FilterTap taps[all_taps];
  const float* centres[samples];
  float patches[samples][patch_pixels];
};

/// Samples lie far apart, so a block first fetches their patches row by row. Then one warp takes
/// each scale.
__global__ void __launch_bounds__(sample_threads)
    filter_samples(const __grid_constant__ FilterResponses op) {
  SampleTile& tile = *shared_at<SampleTile>(0);
  const int lane = threadIdx.x % warp_size, scale = threadIdx.x / warp_size;
  const Index sample = Index{blockIdx.x} * SampleTile::samples + lane,
              last = op.responses.shape(1) - 1;
  if (threadIdx.x < SampleTile::samples) tile.centres[lane] = op.centre(0, min(sample, last));
  copy_in_block(op.gray.taps, all_taps, tile.taps);
  __syncthreads();
  if (const int i = threadIdx.x; i < patch_pixels) {
    const Index offset = (i / patch_side - large_filter_radius) * op.gray.pixels.stride(0) +
                         i % patch_side - large_filter_radius;
    DAMASCENE_UNROLL
    for (int patch = 0; patch < SampleTile::samples; ++patch)
      __pipeline_memcpy_async(&tile.patches[patch][i], tile.centres[patch] + offset, sizeof(float));
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  if (scale > 1 || lane >= SampleTile::samples || sample > last) return;
  const auto at = [&](int dy, int dx) {
    return tile.patches[lane][patch_pixels / 2 + dy * patch_side + dx];
  };
  float values[filters_per_scale];
  if (scale == 0) {
    filter_at_scale<small_filter_radius>(tile.taps, at, values);
  } else {
    filter_at_scale<large_filter_radius>(tile.taps + small_taps, at, values);
  }
  DAMASCENE_UNROLL
  for (int filter = 0; filter < filters_per_scale; ++filter)
    op.responses(0, sample, scale * filters_per_scale + filter) = values[filter];
}

/// A thread labels two vertically adjacent pixels, because with one it is bound by loading the
/// filters and the textons.
__global__ void __launch_bounds__(label_threads, 5)
    label_pixels(const __grid_constant__ LabelPixels op, Index first_pair) {
  auto* taps = shared_at<FilterTap>(0);
  auto* textons = shared_at<Texton>(all_taps * sizeof(FilterTap));
  const auto count = static_cast<int>(op.textons.size());
  copy_in_block(op.gray.taps, all_taps, taps);
  copy_in_block(op.textons.data(), count, textons);
  __syncthreads();
  const Index pair = first_pair + blockIdx.x * label_threads + threadIdx.x;
  const Index y = pair / op.labels.shape(1) * 2, x = pair % op.labels.shape(1);
  if (y >= op.labels.shape(0)) return;
  const float* centre = op.gray.at(y, x);
  const auto pitch = static_cast<int>(op.gray.pixels.stride(0));
  FloatPair responses[filter_count];
  apply_filter_bank(
      taps,
      [&](int dy, int dx) {
        const float* row = centre + dy * pitch;
        return FloatPair{__ldg(row + dx), __ldg(row + pitch + dx)};
      },
      responses);
  float best[2] = {INFINITY, INFINITY};
  int labels[2] = {};
  for (int label = 0; label < count; ++label) {
    float distances[2] = {};
    DAMASCENE_UNROLL
    for (int filter = 0; filter < filter_count; ++filter) {
      const float upper = responses[filter].first - textons[label].responses[filter];
      const float lower = responses[filter].second - textons[label].responses[filter];
      distances[0] = fmaf(upper, upper, distances[0]);
      distances[1] = fmaf(lower, lower, distances[1]);
    }
    for (int i = 0; i < 2; ++i) {
      labels[i] = distances[i] < best[i] ? label : labels[i];
      best[i] = min(best[i], distances[i]);
    }
  }
  op.labels(y, x) = static_cast<std::uint8_t>(labels[0]);
  if (y + 1 < op.labels.shape(0)) op.labels(y + 1, x) = static_cast<std::uint8_t>(labels[1]);
}

}  // namespace

void run_filters(Context& context, const FilterResponses& op) {
  if (op.samples == nullptr)
    return cuda::for_each(context, {1, op.responses.shape(0), op.responses.shape(1)}, op);
  launch(context,
         {FilterResponses::name,
          {divide_up(op.responses.shape(1), SampleTile::samples), 1, 1},
          {sample_threads, 1},
          sizeof(SampleTile)},
         filter_samples, op);
}

void run_filters(Context& context, const LabelPixels& op) {
  const Index pairs = divide_up(op.labels.shape(0), 2) * op.labels.shape(1);
  const std::size_t bytes = all_taps * sizeof(FilterTap) + op.textons.size() * sizeof(Texton);
  for (Index first = 0; first < pairs; first += ElementGrid::max_blocks * label_threads) {
    const Index blocks = min(divide_up(pairs - first, label_threads), ElementGrid::max_blocks);
    launch(context, {LabelPixels::name, {blocks, 1, 1}, {label_threads, 1}, bytes}, label_pixels,
           op, first);
  }
}

}  // namespace damascene::detail::cuda
