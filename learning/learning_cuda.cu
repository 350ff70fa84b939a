#include "core/for_each.cuh"
#include "learning/backward_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(Pool);
DAMASCENE_INSTANTIATE_FOR_EACH(Join);
DAMASCENE_INSTANTIATE_FOR_EACH(AddVotes);
DAMASCENE_INSTANTIATE_FOR_EACH(LossGradient);
DAMASCENE_INSTANTIATE_FOR_EACH(PoolGradient);
DAMASCENE_INSTANTIATE_FOR_EACH(JoinGradient);
DAMASCENE_INSTANTIATE_FOR_EACH(TurnWeights);
DAMASCENE_INSTANTIATE_FOR_EACH(AdamStep);

}  // namespace damascene::detail::cuda
