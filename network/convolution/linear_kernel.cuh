// This kernel runs a deep 1x1 layer on sm_90's warpgroups, with its bias, residual and activation.
#pragma once
#include "linear.hpp"
#include "network/ops/linear_gelu.hpp"
#include "pipeline.cuh"
#include "warpgroup.cuh"

namespace damascene::detail::cuda {

struct LinearArguments {
  LinearLayout layout;
  Tensor input, output, residual;
  const uint4* weights;  ///< They lie as for the deep stages of `StripArguments`.
  const float* biases;
  bool relu, gelu;

  __device__ int pixels() const { return input.height * input.width; }
  __device__ int groups() const { return input.octets() / LinearLayout::octets; }
  /// Returns a pixel's piece in the block's image.
  __device__ uint4* piece_of(const Tensor& tensor, int octet, int pixel) const {
    return &tensor.halves(blockIdx.z, 0, 0, 0) + (octet * pixels() + pixel);
  }
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/// A short last tile leaves old values in its stages. They only reach sums that are not written.
__device__ inline void load_linear_stages(const LinearArguments& args) {
  using Layout = LinearLayout;
  const Layout& layout = args.layout;
  const int lane = threadIdx.x, first = blockIdx.y * Layout::pixels;
  const int weights = layout.stage() - Layout::weights_at;
  const auto stage_of = [&](const StageRing& ring) {
    return shared_at<uint4>(0) + Layout::stages_at + ring.stage * layout.stage();
  };
  if (lane > Layout::octets) return;
  // The weights do not depend on the kernel before, so the first ones load while that one ends.
  const auto load_weights = [&](const StageRing& ring, int group) {
    ring.filled().start_bulk_copy(stage_of(ring) + Layout::weights_at,
                                  args.weights + (group * gridDim.x + blockIdx.x) * weights,
                                  16 * weights);
  };
  if (lane < layout.stages) load_weights({lane}, lane);
  await_previous_kernel();
  StageRing ring;
  for (int group = 0; group < args.groups(); ++group, ring.advance(layout.stages)) {
    ring.emptied().await(ring.parity ^ 1);
    if (lane < Layout::octets) {
      ring.filled().start_bulk_copy(stage_of(ring) + lane * Layout::pixels,
                                    args.piece_of(args.input, group * Layout::octets + lane, first),
                                    16 * min(args.pixels() - first, int{Layout::pixels}));
    } else if (group >= layout.stages) {
      load_weights(ring, group);
    }
    ring.filled().arrive();
  }
}

template <int Outputs>
class LinearMultiplier {
 public:
  __device__ explicit LinearMultiplier(const LinearArguments& arguments) : args_(arguments) {}

  __device__ void run(int warp) {
    load_biases();
    await_previous_kernel();
    const bool has_residual = Outputs == Layout::widths[0] && args_.residual.data != nullptr;
    uint4 residuals[2 * octets];
    DAMASCENE_UNROLL
    for (int i = 0; i < 2 * octets; ++i) {
      if (has_residual)
        residuals[i] = *args_.piece_of(args_.residual, octet_of(i / 2),
                                       min(pixel_of(i % 2), args_.pixels() - 1));
    }
    multiply(warp / 4 * StripLayout::product_rows);
    DAMASCENE_UNROLL
    for (int i = 0; i < 2 * octets; ++i) {
      Octet total = Octet::of([&](int channel) { return sum(i % 2, i / 2, channel); });
      if (has_residual) total = total + Octet::of_halves(residuals[i]);
      uint4 piece = rounded_piece(total, args_.relu);
      // The GELU of the rounded sums is what its own kernel would give.
      if (args_.gelu) piece = rounded_piece(ops::LinearGelu::gelu(Octet::of_halves(piece)), false);
      if (pixel_of(i % 2) < args_.pixels())
        *args_.piece_of(args_.output, octet_of(i / 2), pixel_of(i % 2)) = piece;
    }
  }

 private:
  using Layout = LinearLayout;
  /// A lane has this many octets of each of its two pixels.
  static constexpr int octets = Outputs / StripLayout::output_step;

  __device__ static int octet_of(int own) {
    return blockIdx.x * (Outputs / 8) + 4 * own + threadIdx.x % 4;
  }
  __device__ static int pixel_of(int own) {
    return blockIdx.y * Layout::pixels + 16 * threadIdx.y + 8 * own + threadIdx.x / 4;
  }
  __device__ float& sum(int pixel, int octet, int channel) {
    return sums_[16 * octet + channel / 2 * 4 + pixel * 2 + channel % 2];
  }

  __device__ void load_biases() {
    DAMASCENE_UNROLL
    for (int i = 0; i < 2 * octets; ++i) {
      const float4 four =
          __ldg(reinterpret_cast<const float4*>(args_.biases) + 2 * octet_of(i / 2) + i % 2);
      const float biases[] = {four.x, four.y, four.z, four.w};
      DAMASCENE_UNROLL
      for (int j = 0; j < 8; ++j) sum(j / 4, i / 2, i % 2 * 4 + j % 4) = biases[j % 4];
    }
  }

  /// A stage is given back while the next one's products run.
  __device__ void multiply(int first_row) {
    StageRing ring, before;
    pin(sums_);
    for (int group = 0; group < args_.groups(); ++group) {
      const uint4* stage =
          shared_at<uint4>(0) + Layout::stages_at + ring.stage * Layout{Outputs}.stage();
      const std::uint64_t inputs = tile_at(stage + first_row, Layout::pixels, 8);
      const std::uint64_t weights = tile_at(stage + Layout::weights_at, 8, 8 * Layout::octets);
      ring.filled().await(ring.parity);
      begin_products();
      DAMASCENE_UNROLL
      for (int i = 0; i < StripLayout::deep; ++i)
        start_product(inputs + 2 * Layout::pixels * i, weights + 16 * i, sums_);
      commit_products();
      await_products<1>();
      if (group > 0 && threadIdx.x == 0) before.emptied().arrive();
      before = ring;
      ring.advance(args_.layout.stages);
    }
    await_products<0>();
    pin(sums_);
  }

  const LinearArguments& args_;
  float sums_[Outputs / 2];
};

template <int Outputs>
__global__ void __launch_bounds__(warp_size*(LinearLayout::multiplying_warps + 1))
    linear_kernel(const __grid_constant__ LinearArguments arguments) {
  // The shuffle tells the compiler that the whole warp has one value.
  const int warp = __shfl_sync(full_warp, threadIdx.y, 0);
  if (warp == 0 && threadIdx.x < arguments.layout.stages) {
    const StageRing ring{static_cast<int>(threadIdx.x)};
    ring.filled().initialise(LinearLayout::octets + 1);
    ring.emptied().initialise(LinearLayout::multiplying_warps);
    share_with_engines();
  }
  __syncthreads();
  if (warp == LinearLayout::multiplying_warps) return load_linear_stages(arguments);
  LinearMultiplier<Outputs>(arguments).run(warp);
}

#else

template <int Outputs>
__global__ void linear_kernel(const __grid_constant__ LinearArguments) {}

#endif

inline auto linear_kernel_for(const LinearLayout& layout) {
  constexpr std::array widths = LinearLayout::widths;
  return layout.outputs == widths[0]   ? linear_kernel<widths[0]>
         : layout.outputs == widths[1] ? linear_kernel<widths[1]>
                                       : linear_kernel<widths[2]>;
}

}  // namespace damascene::detail::cuda
