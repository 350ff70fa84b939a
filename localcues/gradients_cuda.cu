// These kernels turn wedge counts into gradients, by the sums of chi_squared.hpp. They are bound by
// their number of instructions, so they pass over the bins that no lane of a patch has. Those would
// only add zeros, so a pixel's result does not depend on its patch.
#include "wedge_counts.cuh"

namespace damascene::detail::cuda {
namespace {

/// This is added to a bin's total, so that an empty bin's term is 0 and not NaN.
constexpr float tiny_total = 1e-30F;

__device__ __forceinline__ float reciprocal(float value) {
  float result = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
  return result;
}

struct KernelArguments : GradientArguments {
  /// Without smoothing, these are the wedges' scales, times `BinCounts::large`. With it, they are
  /// the wedges' masses if none were lost, times `BinCounts::unit`.
  float wedge_factors[max_radii][wedges];
  /// The losses, times `BinCounts::large`, are what smoothing takes past the histogram's ends.
  float losses[max_smoothed_bins];
  float taps_over_unit[max_smoothing_radius + 1];
  /// Each smoothed bin's total starts with this. Those beyond the ends get infinity, and no weight.
  float least_totals[max_smoothed_bins + 2 * max_smoothing_radius];
};

/// `SmoothedPixel` works on the window of bins that its patch has, all in registers.
template <int MaxBins, int Radius>
class SmoothedPixel {
 public:
  __device__ SmoothedPixel(const KernelArguments& args, const Patch& patch, int lowest, int highest)
      : args_(args),
        patch_(patch),
        bins_(GradientLayout::window_for(highest + 1 - lowest)),
        first_(min(lowest, args.layout.bins - bins_)) {}

  __device__ void write_gradients(int ring) const {
    float scales[wedges], differences[MaxBins], weights[MaxBins + 2 * Radius];
    find_scales(ring, scales);
    const std::uint8_t* counters = patch_.counters(first_);
    smooth(
        [&](int bin) {
          const BinCounts counts(counters + bin * GradientLayout::bin_bytes);
          float halves[2] = {};
          DAMASCENE_UNROLL
          for (int wedge = 0; wedge < wedges; ++wedge)
            halves[wedge / orientations] =
                fmaf(counts[wedge], scales[wedge], halves[wedge / orientations]);
          differences[bin] = halves[0] - halves[1];
          return halves[0] + halves[1];
        },
        [&](int bin, float total) {
          weights[bin] =
              reciprocal(total + args_.least_totals[first_ + max_smoothing_radius - Radius + bin]);
        });

    const Shape<4>& strides = args_.problem.gradients.strides();
    Index place = ring * strides[0];
#pragma unroll 1
    for (int orientation = 0; orientation < orientations; ++orientation, place += strides[1]) {
      const std::uint8_t* leaving =
          counters + orientation / 4 * GradientLayout::word_bytes + orientation % 4;
      const float away = -2 * scales[0], towards = 2 * scales[orientations];
      float sum = 0;
      smooth(
          [&](int bin) {
            const std::uint8_t* count = leaving + bin * GradientLayout::bin_bytes;
            const float difference = differences[bin];
            differences[bin] = fmaf(__uint_as_float(count[GradientLayout::bin_bytes / 2]), towards,
                                    fmaf(__uint_as_float(*count), away, difference));
            return difference;
          },
          [&](int bin, float difference) {
            sum = fmaf(difference * weights[bin], difference, sum);
          });
      if (patch_.output != nullptr) patch_.output[place] = finish_gradient(sum);
      // Registers have no run-time index, so the next wedges' scales move to the front.
      DAMASCENE_UNROLL
      for (int wedge = 0; wedge < wedges - 1; ++wedge) scales[wedge] = scales[wedge + 1];
    }
  }

 private:
  /// A count times its wedge's scale is its share of the smoothed wedge, times `BinCounts::unit`.
  __device__ __forceinline__ void find_scales(int ring, float (&scales)[wedges]) const {
    DAMASCENE_UNROLL
    for (int wedge = 0; wedge < wedges; ++wedge) scales[wedge] = args_.wedge_factors[ring][wedge];
#pragma unroll 1
    for (int bin = first_; bin < first_ + bins_; ++bin) {
      const float loss = args_.losses[bin];
      if (loss == 0) continue;
      const BinCounts counts(patch_.counters(bin));
      DAMASCENE_UNROLL
      for (int wedge = 0; wedge < wedges; ++wedge)
        scales[wedge] = fmaf(counts[wedge], -loss, scales[wedge]);
    }
    DAMASCENE_UNROLL
    for (float& scale : scales) scale = BinCounts::large * BinCounts::unit * reciprocal(scale);
  }

  /// Calls `output(bin + Radius, value)` for each smoothed bin that the window reaches, in order.
  template <class Input, class Output>
  __device__ __forceinline__ void smooth(const Input& input, const Output& output) const {
    float sums[MaxBins + 2 * Radius];
    smooth_from<0>(sums, input, output);
  }

  /// As a loop, this would share one ending among all windows, and so index registers at run time.
  template <int Bin, class Input, class Output>
  __device__ __forceinline__ void smooth_from(float (&sums)[MaxBins + 2 * Radius],
                                              const Input& input, const Output& output) const {
    const float value = input(Bin);
    DAMASCENE_UNROLL
    for (int step = 0; step <= 2 * Radius; ++step) {
      const float tap = args_.taps_over_unit[step < Radius ? Radius - step : step - Radius];
      sums[Bin + step] = Bin == 0 || step == 2 * Radius ? __fmul_rn(value, tap)
                                                        : fmaf(value, tap, sums[Bin + step]);
    }
    output(Bin, sums[Bin]);
    if constexpr (GradientLayout::window_for(Bin + 1) > Bin + 1) {
      smooth_from<Bin + 1>(sums, input, output);
    } else {
      if constexpr (Bin + 1 < MaxBins) {
        if (Bin + 1 < bins_) return smooth_from<Bin + 1>(sums, input, output);
      }
      DAMASCENE_UNROLL
      for (int step = 1; step <= 2 * Radius; ++step) output(Bin + step, sums[Bin + step]);
    }
  }

  const KernelArguments& args_;
  const Patch& patch_;
  int bins_, first_;
};

template <class Rings, int MaxBins, int Radius>
__global__ void __launch_bounds__(warp_size* GradientLayout::patches, MaxBins > 26 ? 3 : 4)
    smoothed_gradients(const __grid_constant__ KernelArguments args) {
  load_tile(args);
  __syncthreads();
  const int warp = own_warp();
#pragma unroll 1
  for (int number = warp; number < GradientLayout::patches; number += blockDim.y) {
    const Patch patch(args, number, args.layout.counters_at(warp));
    if (patch.is_empty) continue;
    __syncwarp();
    patch.clear(0, 1, args.layout.bins);
    __syncwarp();
#pragma unroll 1
    for (int ring = 0; ring < args.problem.radius_count; ++ring) {
      int lowest = INT32_MAX, highest = INT32_MIN;
      Rings::cover(args, patch, ring, [&](int rank) {
        lowest = min(lowest, rank);
        highest = max(highest, rank);
      });
      Rings::template count<1>(args, patch, ring, 0);
      for (int distance = warp_size / 2; distance > 0; distance /= 2) {
        lowest = min(lowest, __shfl_xor_sync(full_warp, lowest, distance));
        highest = max(highest, __shfl_xor_sync(full_warp, highest, distance));
      }
      SmoothedPixel<MaxBins, Radius>(args, patch, __shfl_sync(full_warp, patch.bin_at(lowest), 0),
                                     __shfl_sync(full_warp, patch.bin_at(highest), 0))
          .write_gradients(ring);
    }
  }
}

/// Adds one bin's terms, times a quarter of `BinCounts::unit`.
__device__ __forceinline__ void add_counts(const BinCounts& counts, const float (&scales)[wedges],
                                           float (&sums)[orientations]) {
  float halves[2] = {tiny_total, tiny_total};
  DAMASCENE_UNROLL
  for (int wedge = 0; wedge < wedges; ++wedge)
    halves[wedge / orientations] = fmaf(counts[wedge], scales[wedge], halves[wedge / orientations]);
  const float weight = reciprocal(halves[0] + halves[1]);
  float half_difference = 0.5F * (halves[0] - halves[1]);
  DAMASCENE_UNROLL
  for (int wedge = 0; wedge < orientations; ++wedge) {
    sums[wedge] = fmaf(half_difference * weight, half_difference, sums[wedge]);
    half_difference = fmaf(counts[wedge + orientations], scales[wedge + orientations],
                           fmaf(counts[wedge], -scales[wedge], half_difference));
  }
}

/// Many bins leave room for few pixels, so eight warps share each patch: first by rows of the disc,
/// then by bins, then by orientations.
template <class Rings>
__global__ void __launch_bounds__(warp_size* GradientLayout::plain_warps, 3)
    plain_gradients(const __grid_constant__ KernelArguments args) {
  constexpr int warps = GradientLayout::plain_warps;
  const int warp = own_warp();
  float* partial_sums = shared_at<float>(args.layout.exchange_at()) + threadIdx.x;
  load_tile(args);
#pragma unroll 1
  for (int number = 0; number < GradientLayout::patches; ++number) {
    const Patch patch(args, number, args.layout.counters_at());
    if (patch.is_empty) continue;
    patch.clear(warp, warps, args.layout.bins);
    __syncthreads();
#pragma unroll 1
    for (int ring = 0; ring < args.problem.radius_count; ++ring) {
      Rings::template count<warps>(args, patch, ring, warp);
      float scales[wedges], sums[orientations] = {};
      DAMASCENE_UNROLL
      for (int wedge = 0; wedge < wedges; ++wedge) scales[wedge] = args.wedge_factors[ring][wedge];
      __syncthreads();
#pragma unroll 1
      for (int bin = warp; bin < args.bins; bin += warps) {
        const BinCounts counts(patch.counters(bin));
        if (__any_sync(full_warp, counts.any())) add_counts(counts, scales, sums);
      }
      DAMASCENE_UNROLL
      for (int orientation = 0; orientation < orientations; ++orientation)
        partial_sums[(orientation * warps + warp) * warp_size] = sums[orientation];
      __syncthreads();

      float sum = 0;
      DAMASCENE_UNROLL
      for (int other = 0; other < warps; ++other)
        sum += partial_sums[(warp * warps + other) * warp_size];
      if (patch.output == nullptr) continue;
      const Shape<4>& strides = args.problem.gradients.strides();
      float& gradient = patch.output[ring * strides[0] + warp * strides[1]];
      gradient =
          finish_gradient(sum * (4 / BinCounts::unit)) + (args.first_bin > 0 ? gradient : 0.0F);
    }
  }
}

struct TapTable {
  TapTable(Context& context, const std::vector<int>& radii) {
    const int pitch = GradientLayout{.halo = radii.back()}.pitch();
    std::vector<Tap> all;
    for (std::size_t ring = 0; ring < radii.size(); ++ring) {
      for (const auto& wedge : ring_offsets(ring > 0 ? radii[ring - 1] : -1, radii[ring])) {
        for (const auto [dy, dx] : wedge) all.push_back(Tap::at(dy, dx, pitch));
      }
      all.resize(round_up(all.size(), ListedRings::batch));
      first_tap[ring + 1] = static_cast<int>(all.size());
    }
    taps = upload_vector(context, all);
  }

  Array<Tap, 1> taps;
  int first_tap[max_radii + 1] = {};
};

KernelArguments arguments_for(const GradientProblem& problem, const GradientLayout& layout) {
  const HistogramSmoothing& smoothing = problem.smoothing;
  KernelArguments args{{problem, layout}};
  double whole = 0;
  for (int step = -smoothing.radius; step <= smoothing.radius; ++step) {
    whole += smoothing.taps[std::abs(step)];
    args.taps_over_unit[std::abs(step)] = smoothing.taps[std::abs(step)] / BinCounts::unit;
  }
  for (int i = 0; i < problem.radius_count * wedges; ++i) {
    const float scale = problem.wedge_scales[i / wedges][i % wedges];
    const float pixels = scale > 0 ? std::round(1 / scale) : 1;
    args.wedge_factors[i / wedges][i % wedges] =
        layout.smoothed ? pixels * static_cast<float>(whole) * BinCounts::unit
                        : scale * BinCounts::large;
  }
  if (!layout.smoothed) return args;
  for (int bin = 0; bin < smoothing.bins; ++bin)
    args.losses[bin] = (static_cast<float>(whole) - smoothing.kept_mass[bin]) * BinCounts::large;
  for (int i = 0; i < std::ssize(args.least_totals); ++i)
    args.least_totals[i] = within(i - max_smoothing_radius, smoothing.bins) ? tiny_total : INFINITY;
  return args;
}

/// Returns the kernel that knows the radii of gPb's channels, or null.
auto known_kernel(const GradientProblem& problem) -> void (*)(KernelArguments) {
  using Brightness = KnownRings<3, 5, 10>;
  using Others = KnownRings<5, 10, 20>;
  constexpr int bins = GradientLayout::window_for(colour_bins);
  const HistogramSmoothing& smoothing = problem.smoothing;
  if (smoothing.radius == 0) return Others::matches(problem) ? plain_gradients<Others> : nullptr;
  if (smoothing.bins > bins) return nullptr;
  if (Brightness::matches(problem))
    return smoothed_gradients<Brightness, bins, max_smoothing_radius>;
  if (Others::matches(problem) && smoothing.radius <= short_smoothing_radius)
    return smoothed_gradients<Others, bins, short_smoothing_radius>;
  return nullptr;
}

}  // namespace

void compute_gradients(Context& context, const GradientProblem& problem) {
  const int bins = problem.smoothing.bins;
  const GradientPlan plan =
      plan_gradients({problem.region.height, problem.region.width}, bins, problem.halo(),
                     problem.smoothing.radius > 0, limits_of(context));
  KernelArguments args = arguments_for(problem, plan.layout);
  auto kernel = known_kernel(problem);
  if (kernel == nullptr) {
    const std::vector<int> radii(problem.radii, problem.radii + problem.radius_count);
    const auto& table = resource<TapTable>(context, radii);
    args.taps = table.taps.data();
    std::ranges::copy(table.first_tap, args.first_tap);
    kernel = plan.layout.smoothed
                 ? smoothed_gradients<ListedRings, max_smoothed_bins, max_smoothing_radius>
                 : plain_gradients<ListedRings>;
  }
  for (; args.first_bin < bins; args.first_bin += plan.bins_per_launch) {
    args.bins = min(plan.bins_per_launch, bins - args.first_bin);
    launch(context, plan.launch, kernel, args);
  }
}

}  // namespace damascene::detail::cuda
