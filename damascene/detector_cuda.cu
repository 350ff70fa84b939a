#include "core/for_each.cuh"
#include "damascene/canvas_ops.hpp"
#include "damascene/detector_ops.hpp"
#include "damascene/global_cue_ops.hpp"
#include "damascene/left_out_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_MAXIMA(AnyContour);
DAMASCENE_INSTANTIATE_MAXIMA(KeptExtremes);
DAMASCENE_INSTANTIATE_MAXIMA(MaskExtents);
DAMASCENE_INSTANTIATE_FOR_EACH(NearestInColumn);
DAMASCENE_INSTANTIATE_FOR_EACH(NearestKept);
DAMASCENE_INSTANTIATE_FOR_EACH(FillImage);
DAMASCENE_INSTANTIATE_FOR_EACH(FillLabels);
DAMASCENE_INSTANTIATE_FOR_EACH(BytesToFloats);
DAMASCENE_INSTANTIATE_FOR_EACH(ReduceMask);
DAMASCENE_INSTANTIATE_FOR_EACH(ReduceImage<float>);
DAMASCENE_INSTANTIATE_FOR_EACH(ReduceImage<std::uint8_t>);
DAMASCENE_INSTANTIATE_FOR_EACH(Enlarge);
DAMASCENE_INSTANTIATE_FOR_EACH(EnlargeLabels);
DAMASCENE_INSTANTIATE_FOR_EACH(EnlargeContours);
DAMASCENE_INSTANTIATE_FOR_EACH(ClearLeftOut<float>);
DAMASCENE_INSTANTIATE_FOR_EACH(ClearLeftOut<std::uint8_t>);
DAMASCENE_INSTANTIATE_FOR_EACH(PoolContours);
DAMASCENE_INSTANTIATE_FOR_EACH(BlendSpb);
DAMASCENE_INSTANTIATE_FOR_EACH(DropFlatContours);
DAMASCENE_INSTANTIATE_FOR_EACH(ClampMap);
DAMASCENE_INSTANTIATE_FOR_EACH(JoinEdgesAndSpb);
DAMASCENE_INSTANTIATE_FOR_EACH(ShiftDownAndRight);

}  // namespace damascene::detail::cuda
