#include "backward_ops.hpp"
#include "core/for_each.cuh"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(Pool);
DAMASCENE_INSTANTIATE_FOR_EACH(UpsampleAdd);
DAMASCENE_INSTANTIATE_FOR_EACH(OutputHead);
DAMASCENE_INSTANTIATE_FOR_EACH(LossGradient);
DAMASCENE_INSTANTIATE_FOR_EACH(PoolGradient);
DAMASCENE_INSTANTIATE_FOR_EACH(UpsampleAddGradient);
DAMASCENE_INSTANTIATE_FOR_EACH(FlipKernel);
DAMASCENE_INSTANTIATE_FOR_EACH(AdamStep);

}  // namespace damascene::detail::cuda
