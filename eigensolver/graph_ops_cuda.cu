#include "core/for_each.cuh"
#include "eigensolver/block_ops.hpp"
#include "eigensolver/coarse_ops.hpp"
#include "eigensolver/stencil_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_MAXIMA(GatherWeights);
DAMASCENE_INSTANTIATE_FOR_EACH(SumDegrees);
DAMASCENE_INSTANTIATE_FOR_EACH(NormaliseWeights);
DAMASCENE_INSTANTIATE_FOR_EACH(FindAggregates);
DAMASCENE_INSTANTIATE_FOR_EACH(SumCoarseLinks);
DAMASCENE_INSTANTIATE_FOR_EACH(CompactRows);
DAMASCENE_INSTANTIATE_FOR_EACH(Restrict);
DAMASCENE_INSTANTIATE_FOR_EACH(Prolong);
DAMASCENE_INSTANTIATE_FOR_EACH(FillColumns);
DAMASCENE_INSTANTIATE_MAXIMA(ExtractVectors);
DAMASCENE_INSTANTIATE_FOR_EACH(FixSigns);

}  // namespace damascene::detail::cuda
