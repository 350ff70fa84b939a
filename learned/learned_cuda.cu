#include "core/for_each.cuh"
#include "learned/feature_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(ColourFeatures);
DAMASCENE_INSTANTIATE_FOR_EACH(CueFeatures);
DAMASCENE_INSTANTIATE_FOR_EACH(SpbFeature);
DAMASCENE_INSTANTIATE_FOR_EACH(NetworkInput);
DAMASCENE_INSTANTIATE_FOR_EACH(BlendLogits);

}  // namespace damascene::detail::cuda
