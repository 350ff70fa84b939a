#include "core/for_each.cuh"
#include "damascene/detector_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(BytesToFloats);
DAMASCENE_INSTANTIATE_FOR_EACH(ClampMap);
DAMASCENE_INSTANTIATE_FOR_EACH(JoinEdgesAndSpb);
DAMASCENE_INSTANTIATE_FOR_EACH(ShiftDownAndRight);
DAMASCENE_INSTANTIATE_MAXIMA(AnyContour);

}  // namespace damascene::detail::cuda
