#include "core/float_pair.hpp"
#include "core/for_each.cuh"
#include "layered_texture.hpp"
#include "parabola.hpp"
#include "parabola_plan.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(SolveFitWeights);

namespace {

struct FillLayers {
  static constexpr KernelName name{"parabola", "fill_layers"};
  View<const float, 4> gradients;
  cudaSurfaceObject_t surface;

  __device__ void operator()(Index layer, Index y, Index x) const {
    surf2DLayeredwrite(gradients(layer / orientations, layer % orientations, y, x), surface,
                       static_cast<int>(x * sizeof(float)), static_cast<int>(y),
                       static_cast<int>(layer));
  }
};

/// `TexturePlanes` reads one plane for each orientation from a layered texture.
struct TexturePlanes {
  using Value = float;
  cudaTextureObject_t texture;
  int first_layer;
  View<float, 3> fitted;

  __device__ float read(int orientation, unsigned y, unsigned x) const {
    return tex2DLayered<float>(texture, x + 0.5F, y + 0.5F, first_layer + orientation);
  }
  __device__ void write(int orientation, Index y, Index x, const FitWeights& weights, float centre,
                        const Moments<float>& moments) const {
    fitted(orientation, y, x) = weights.apply(centre, moments.sum, moments.first, moments.second);
  }
};

/// `SummedPlanes` reads one weighted sum of gradients, or two side by side.
template <class SumValue>
struct SummedPlanes {
  using Value = SumValue;
  static constexpr int sums = sizeof(Value) / sizeof(float);
  SummedFit problem;

  static __device__ float part(const Value& value, int sum) {
    if constexpr (sums == 1) {
      return value;
    } else {
      return sum == 0 ? value.first : value.second;
    }
  }
  __device__ Value read(int orientation, unsigned y, unsigned x) const {
    const Index place = &problem.terms[0](orientation, y, x) - problem.terms[0].data();
    float totals[2] = {};
    DAMASCENE_UNROLL
    for (int term = 0; term < SummedFit::max_terms; ++term) {
      const float value = term < problem.term_count ? __ldg(problem.terms[term].data() + place) : 0;
      for (int sum = 0; sum < sums; ++sum) totals[sum] += problem.sums[sum].weights[term] * value;
    }
    if constexpr (sums == 1) {
      return totals[0];
    } else {
      return {totals[0], totals[1]};
    }
  }
  __device__ void write(int orientation, Index y, Index x, const FitWeights& weights, Value centre,
                        const Moments<Value>& moments) const {
    DAMASCENE_UNROLL
    for (int sum = 0; sum < sums; ++sum) {
      const float value = weights.apply(part(centre, sum), part(moments.sum, sum),
                                        part(moments.first, sum), part(moments.second, sum));
      float& fitted = problem.sums[sum].fitted(orientation, y, x);
      fitted = problem.adds ? fitted + value : value;
    }
  }
};

template <class Planes>
struct FitArguments {
  ParabolaFit fit;
  Shape<2> size;
  Rect region;
  Planes planes;
};

/// A block loads its tile into shared memory once, as a fetch per tap takes several times as long.
template <class Planes>
__global__ void __launch_bounds__(ParabolaLayout::side* ParabolaLayout::warps)
    fit_parabola(const __grid_constant__ FitArguments<Planes> args) {
  using Value = typename Planes::Value;
  constexpr int side = ParabolaLayout::side;
  constexpr int warps = ParabolaLayout::warps;
  constexpr int rows_per_thread = side / warps;
  const ParabolaFit& fit = args.fit;
  const ParabolaLayout layout{fit.radius};
  const int pitch = layout.pitch();
  const int orientation = blockIdx.z;
  const int halo_y = fit.halo_y[orientation];
  const int halo_x = fit.halo_x[orientation];
  const int top = static_cast<int>(args.region.y) + blockIdx.y * side;
  const int left = static_cast<int>(args.region.x) + blockIdx.x * side;
  const auto height = static_cast<unsigned>(args.size[0]);
  const auto width = static_cast<unsigned>(args.size[1]);

  Value* tile = shared_at<Value>(layout.tile_at());
  for (int column = threadIdx.x; column < side + 2 * halo_x; column += side) {
#pragma unroll 4
    for (int row = threadIdx.y; row < side + 2 * halo_y; row += warps) {
      const unsigned y = top + row - halo_y;
      const unsigned x = left + column - halo_x;
      // The read is clamped instead of guarded by a branch, so that the reads overlap.
      const Value value = args.planes.read(orientation, min(y, height - 1), min(x, width - 1));
      tile[row * pitch + column] = y < height && x < width ? value : Value{};
    }
  }
  __syncthreads();

  const Index first_y = blockIdx.y * side + threadIdx.y * rows_per_thread;
  const Index x = blockIdx.x * side + threadIdx.x;
  if (first_y >= args.region.height || x >= args.region.width) return;
  const Value* centre =
      tile + (threadIdx.y * rows_per_thread + halo_y) * pitch + threadIdx.x + halo_x;
  Moments<Value> moments[rows_per_thread];
  DAMASCENE_UNROLL
  for (int i = 0; i < rows_per_thread; ++i) moments[i].sum = centre[i * pitch];
#pragma unroll 2
  for (int index = fit.first_tap[orientation]; index < fit.first_tap[orientation + 1]; ++index) {
    const EllipseTap tap = fit.taps[index];
    const int offset = tap.dy * pitch + tap.dx;
    DAMASCENE_UNROLL
    for (int i = 0; i < rows_per_thread; ++i) {
      moments[i].add(tap, centre[i * pitch + offset], centre[i * pitch - offset]);
    }
  }
  DAMASCENE_UNROLL
  for (int i = 0; i < rows_per_thread; ++i) {
    const Index y = first_y + i;
    if (y >= args.region.height) break;
    const FitWeights weights =
        fit.weights_at(orientation, args.region.y + y, args.region.x + x, args.size);
    args.planes.write(orientation, y, x, weights, centre[i * pitch], moments[i]);
  }
}

}  // namespace

void compute_fits(Context& context, const ParabolaProblem& problem) {
  const Shape<2> size = problem.size();
  std::vector<LaunchPlan> plans;
  for (const int radius : problem.radii) {
    plans.push_back(plan_parabola(size, {problem.region.height, problem.region.width}, radius,
                                  limits_of(context)));
  }
  const Shape<3> layers{std::ssize(plans) * orientations, size[0], size[1]};
  auto& planes = resource<LayeredTexture>(context);
  planes.reserve(layers);
  cuda::for_each(context, layers, FillLayers{problem.gradients, planes.surface()});
  for (int scale = 0; scale < std::ssize(plans); ++scale) {
    launch(context, plans[scale], fit_parabola<TexturePlanes>,
           FitArguments<TexturePlanes>{
               parabola_fit(context, problem.radii[scale], size),
               size,
               problem.region,
               {planes.texture(), scale * orientations, problem.fitted[scale]}});
  }
}

void fit_sums(Context& context, const SummedFit& problem) {
  const auto run = [&]<class Planes>(const Planes& planes) {
    const LaunchPlan plan = plan_summed_fit({problem.region.height, problem.region.width},
                                            {problem.radius, Planes::sums}, limits_of(context));
    launch(context, plan, fit_parabola<Planes>,
           FitArguments<Planes>{parabola_fit(context, problem.radius, problem.size()),
                                problem.size(), problem.region, planes});
  };
  const ParabolaLayout both{problem.radius, 2};
  if (problem.sum_count == 2 && both.bytes() <= limits_of(context).shared_per_block)
    return run(SummedPlanes<FloatPair>{problem});
  for (int sum = 0; sum < problem.sum_count; ++sum) {
    SummedPlanes<float> one{problem};
    one.problem.sums[0] = problem.sums[sum];
    run(one);
  }
}

}  // namespace damascene::detail::cuda
