#include "core/for_each.cuh"
#include "skeleton_ops.hpp"

namespace damascene::detail::cuda {
namespace {

constexpr int thinning_warps = 16;

/// A block runs one image's passes, and its warps share the rows.
__global__ void __launch_bounds__(warp_size* thinning_warps)
    finish_thinning_kernel(const __grid_constant__ Thinning thinning, int pass) {
  const Index image = blockIdx.x;
  for (; atomic::load(thinning.last_change(image)) >= pass - 1; ++pass) {
    for (Index y = threadIdx.y; y < thinning.even.shape(1); y += thinning_warps) {
      if (!thinning.is_due(pass, image, y)) continue;
      for (Index word = threadIdx.x; word < thinning.even.shape(2); word += warp_size)
        ThinOnce{thinning, pass}(image, y, word);
    }
    __syncthreads();
  }
}

}  // namespace

DAMASCENE_INSTANTIATE_FOR_EACH(PackPixels);
DAMASCENE_INSTANTIATE_FOR_EACH(ThinOnce);
DAMASCENE_INSTANTIATE_FOR_EACH(KeepPixels);

void finish_thinning(Context& context, const Thinning& thinning, int first_pass) {
  launch(context,
         {{"thinning", "finish_thinning"},
          {thinning.even.shape(0), 1, 1},
          {warp_size, thinning_warps}},
         finish_thinning_kernel, thinning, first_pass);
}

}  // namespace damascene::detail::cuda
