#include "affinity_ops.hpp"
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
DAMASCENE_INSTANTIATE_FOR_EACH(PoolContours);
DAMASCENE_INSTANTIATE_FOR_EACH(BlendSpb);

void sum_derivatives(Context& context, const SumDerivatives& op) {
  cuda::for_each(context, {1, op.spb.shape(1), op.spb.shape(2)}, op);
}

}  // namespace damascene::detail::cuda
