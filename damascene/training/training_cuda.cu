#include "core/for_each.cuh"
#include "damascene/training/view_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(DrawView);
DAMASCENE_INSTANTIATE_FOR_EACH(CropTargets);

}  // namespace damascene::detail::cuda
