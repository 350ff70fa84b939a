#include "colour_ops.hpp"
#include "core/for_each.cuh"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(ToGray);
DAMASCENE_INSTANTIATE_FOR_EACH(ToLab);
DAMASCENE_INSTANTIATE_FOR_EACH(Quantise);
DAMASCENE_INSTANTIATE_MAXIMA(ImageStatistics);

}  // namespace damascene::detail::cuda
