#include "core/for_each.cuh"
#include "localcues/layered_texture.hpp"
#include "localcues/parabola.hpp"
#include "localcues/parabola_plan.hpp"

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

struct Arguments {
  ParabolaFit fit;
  cudaTextureObject_t texture;
  int first_layer;
  Shape<2> size;
  Rect region;
  View<float, 3> fitted;
};

/// Reads its tile from the texture once: a fetch per tap would take several times as long.
__global__ void __launch_bounds__(ParabolaLayout::side* ParabolaLayout::warps)
    fit_parabola(const __grid_constant__ Arguments args) {
  constexpr int side = ParabolaLayout::side;
  constexpr int warps = ParabolaLayout::warps;
  constexpr int rows_per_thread = side / warps;
  const ParabolaFit& fit = args.fit;
  const ParabolaLayout layout{fit.radius};
  const int pitch = layout.pitch();
  const int orientation = blockIdx.z;
  const int reach_y = fit.reach_y[orientation];
  const int reach_x = fit.reach_x[orientation];
  const int top = static_cast<int>(args.region.y) + blockIdx.y * side;
  const int left = static_cast<int>(args.region.x) + blockIdx.x * side;
  const auto height = static_cast<unsigned>(args.size[0]);
  const auto width = static_cast<unsigned>(args.size[1]);

  float* tile = shared_at<float>(layout.tile_at());
  for (int column = threadIdx.x; column < side + 2 * reach_x; column += side) {
#pragma unroll 4
    for (int row = threadIdx.y; row < side + 2 * reach_y; row += warps) {
      const unsigned y = top + row - reach_y;
      const unsigned x = left + column - reach_x;
      tile[row * pitch + column] = y < height && x < width
                                       ? tex2DLayered<float>(args.texture, x + 0.5F, y + 0.5F,
                                                             args.first_layer + orientation)
                                       : 0.0F;
    }
  }
  __syncthreads();

  const Index first_y = blockIdx.y * side + threadIdx.y * rows_per_thread;
  const Index x = blockIdx.x * side + threadIdx.x;
  if (first_y >= args.region.height || x >= args.region.width) return;
  const float* centre =
      tile + (threadIdx.y * rows_per_thread + reach_y) * pitch + threadIdx.x + reach_x;
  Moments<float> moments[rows_per_thread];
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
    args.fitted(orientation, y, x) =
        weights.apply(centre[i * pitch], moments[i].sum, moments[i].first, moments[i].second);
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
    launch(context, plans[scale], fit_parabola,
           Arguments{parabola_fit(context, problem.radii[scale], size), planes.texture(),
                     scale * orientations, size, problem.region, problem.fitted[scale]});
  }
}

}  // namespace damascene::detail::cuda
