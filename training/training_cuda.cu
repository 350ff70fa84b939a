#include "core/for_each.cuh"
#include "sample_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(AugmentSample);
DAMASCENE_INSTANTIATE_FOR_EACH(CropTargets);

}  // namespace damascene::detail::cuda
