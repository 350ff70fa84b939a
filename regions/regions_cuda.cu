#include "core/for_each.cuh"
#include "watershed_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(FindRelief);
DAMASCENE_INSTANTIATE_FOR_EACH(CountLowerNeighbours);
DAMASCENE_INSTANTIATE_FOR_EACH(WeighLines);

}  // namespace damascene::detail::cuda
