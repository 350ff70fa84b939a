#include "block_ops.hpp"
#include "core/for_each.cuh"
#include "csr_ops.hpp"
#include "stencil_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(SumDegrees);
DAMASCENE_INSTANTIATE_FOR_EACH(NormaliseWeights);
DAMASCENE_INSTANTIATE_FOR_EACH(SumCsrDegrees);
DAMASCENE_INSTANTIATE_FOR_EACH(NormaliseCsr);
DAMASCENE_INSTANTIATE_FOR_EACH(SparseProduct);
DAMASCENE_INSTANTIATE_FOR_EACH(FillColumns);
DAMASCENE_INSTANTIATE_MAXIMA(ExtractVectors);
DAMASCENE_INSTANTIATE_FOR_EACH(FixSigns);

}  // namespace damascene::detail::cuda
