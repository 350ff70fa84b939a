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

  /// Returns a function that reads the pixels from (top, left) on.
  __device__ auto reader(int orientation, int top, int left) const {
    return [=, *this](int y, int x) {
      return tex2DLayered<float>(texture, left + x + 0.5F, top + y + 0.5F,
                                 first_layer + orientation);
    };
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
  __device__ auto reader(int orientation, int top, int left) const {
    const Index place = &problem.terms[0](orientation, top, left) - problem.terms[0].data();
    const auto pitch = static_cast<int>(problem.terms[0].stride(1));
    return [=, this](int y, int x) -> Value {
      const Index at = place + static_cast<unsigned>(y * pitch + x);
      float totals[2] = {};
      DAMASCENE_UNROLL
      for (int term = 0; term < SummedFit::max_terms; ++term) {
        const float value = __ldg(problem.terms[term].data() + at);
        for (int sum = 0; sum < sums; ++sum) totals[sum] += problem.sums[sum].weights[term] * value;
      }
      if constexpr (sums == 1) {
        return totals[0];
      } else {
        return {totals[0], totals[1]};
      }
    };
  }
  __device__ void write(int orientation, Index y, Index x, const FitWeights& weights, Value centre,
                        const Moments<Value>& moments) const {
    DAMASCENE_UNROLL
    for (int sum = 0; sum < sums; ++sum) {
      const float value = weights.apply(part(centre, sum), part(moments.sum, sum),
                                        part(moments.first, sum), part(moments.second, sum));
      float& fitted = problem.sums[sum].fitted(orientation, y, x);
      // No other thread adds to it. An atomic is used because nothing waits for its result.
      if (problem.adds) {
        atomicAdd(&fitted, value);
      } else {
        fitted = value;
      }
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

/// Adds the orientation's runs of one length to the moments of a column of pixels. An ellipse that
/// is not clipped gives the first moment no weight, so that is left out.
template <int Length, bool IsClipped, class Value, int Rows>
__device__ __forceinline__ void add_runs(const ParabolaFit& fit, int orientation,
                                         const Value* centre, Moments<Value> (&moments)[Rows]) {
  constexpr int pitch = ParabolaLayout::pitch;
  const int* bounds = fit.first_run + orientation * TapRun::max_length + Length - 1;
  const float p_per_row = fit.p_per_row[orientation];
  TapRun next = fit.runs[bounds[0]];
#pragma unroll 1
  for (int index = bounds[0]; index < bounds[1]; ++index) {
    const TapRun run = next;
    next = fit.runs[index + 1];
    const Value* after = centre + (run.dy * pitch + run.dx);
    const Value* before = centre - (run.dy * pitch + run.dx);
    DAMASCENE_UNROLL
    for (int row = 0; row < Rows; ++row) {
      DAMASCENE_UNROLL
      for (int tap = 0; tap < Length; ++tap) {
        const float p = tap == 0 ? run.p : fmaf(static_cast<float>(tap), p_per_row, run.p);
        const Value one = after[(row + tap) * pitch], opposite = before[(row - tap) * pitch];
        moments[row].sum += one + opposite;
        moments[row].second += p * p * (one + opposite);
        if constexpr (IsClipped) moments[row].first += p * (one - opposite);
      }
    }
  }
  if constexpr (Length < TapRun::max_length)
    add_runs<Length + 1, IsClipped>(fit, orientation, centre, moments);
}

/// A block loads its tile into shared memory once, as a fetch per tap takes several times as long.
template <class Planes>
__global__ void __launch_bounds__(ParabolaLayout::side* ParabolaLayout::warps, 4)
    fit_parabola(const __grid_constant__ FitArguments<Planes> args) {
  follow_previous_kernel();
  using Value = typename Planes::Value;
  constexpr int side = ParabolaLayout::side;
  constexpr int warps = ParabolaLayout::warps;
  constexpr int rows_per_thread = ParabolaLayout::rows_per_thread;
  const ParabolaFit& fit = args.fit;
  const ParabolaLayout layout{fit.radius};
  constexpr int pitch = ParabolaLayout::pitch;
  const int orientation = blockIdx.z;
  const int halo_y = fit.halo_y[orientation];
  const int halo_x = fit.halo_x[orientation];
  const int top = static_cast<int>(args.region.y) + blockIdx.y * side;
  const int left = static_cast<int>(args.region.x) + blockIdx.x * side;
  const auto height = static_cast<unsigned>(args.size[0]);
  const auto width = static_cast<unsigned>(args.size[1]);

  Value* tile = shared_at<Value>(layout.tile_at());
  const int first_row = max(top - halo_y, 0), first_column = max(left - halo_x, 0);
  const auto read = args.planes.reader(orientation, first_row, first_column);
  const unsigned across = side + 2 * halo_x, count = across * (side + 2 * halo_y);
  const unsigned over_across = UINT32_MAX / across + 1;
  constexpr int batch = 6, threads = side * warps;
  for (unsigned first = threadIdx.y * side + threadIdx.x; first < count; first += batch * threads) {
    Value values[batch];
    int places[batch];
    DAMASCENE_UNROLL
    for (int i = 0; i < batch; ++i) {
      const unsigned index = min(first + i * threads, count - 1);
      const unsigned row = __umulhi(index, over_across), column = index - row * across;
      const unsigned y = top - halo_y + row, x = left - halo_x + column;
      // A pixel outside reads another, so that no branch keeps the reads from overlapping.
      const bool is_inside = y < height && x < width;
      const Value value = read(is_inside ? y - first_row : 0, is_inside ? x - first_column : 0);
      values[i] = is_inside ? value : Value{};
      places[i] = row * pitch + column;
    }
    DAMASCENE_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (first + i * threads < count) tile[places[i]] = values[i];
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
  const int own_top = top + threadIdx.y * rows_per_thread;
  const bool is_clipped = own_top < halo_y || own_top + rows_per_thread + halo_y > height ||
                          left < halo_x || left + side + halo_x > width;
  if (is_clipped) {
    add_runs<1, true>(fit, orientation, centre, moments);
  } else {
    add_runs<1, false>(fit, orientation, centre, moments);
  }
  FitWeights weights;
  DAMASCENE_UNROLL
  for (int i = 0; i < rows_per_thread; ++i) {
    if (first_y + i >= args.region.height) break;
    if (i == 0 || is_clipped)
      weights = fit.weights_at(orientation, own_top + i, args.region.x + x, args.size);
    args.planes.write(orientation, first_y + i, x, weights, centre[i * pitch], moments[i]);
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
    launch_closely(context, plans[scale], fit_parabola<TexturePlanes>,
                   FitArguments<TexturePlanes>{
                       parabola_fit(context, problem.radii[scale], size),
                       size,
                       problem.region,
                       {planes.texture(), scale * orientations, problem.fitted[scale]}});
  }
}

void fit_sums(Context& context, const SummedFit& given) {
  // A missing term has the weight 0, and costs less to read than to skip.
  SummedFit problem = given;
  std::fill(problem.terms + given.term_count, std::end(problem.terms), given.terms[0]);
  const auto run = [&]<class Planes>(const Planes& planes) {
    const LaunchPlan plan = plan_summed_fit({problem.region.height, problem.region.width},
                                            {problem.radius, Planes::sums}, limits_of(context));
    launch_closely(context, plan, fit_parabola<Planes>,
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
