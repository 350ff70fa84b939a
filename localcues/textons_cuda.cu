#include "core/for_each.cuh"
#include "localcues/texton_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(PadGray);
DAMASCENE_INSTANTIATE_FOR_EACH(SeedEmptyCentres);
DAMASCENE_INSTANTIATE_FOR_EACH(LabelSamples);

void run_filters(Context& context, const FilterResponses& op) {
  cuda::for_each(context, {1, op.responses.shape(0), op.responses.shape(1)}, op);
}

void run_filters(Context& context, const LabelPixels& op) {
  cuda::for_each(context, {1, op.labels.shape(0), op.labels.shape(1)}, op);
}

}  // namespace damascene::detail::cuda
