#include "batch_ops.hpp"
#include "check_ops.hpp"
#include "core/for_each.cuh"
#include "resampling/mask_ops.hpp"
#include "resampling/resampling_ops.hpp"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_MAXIMA(ValidExtremes);
DAMASCENE_INSTANTIATE_MAXIMA(RatePixel<float>);
DAMASCENE_INSTANTIATE_MAXIMA(RatePixel<std::uint8_t>);
DAMASCENE_INSTANTIATE_FOR_EACH(DeferRating);
DAMASCENE_INSTANTIATE_FOR_EACH(ReadHead);
DAMASCENE_INSTANTIATE_MAXIMA(MaskExtents);
DAMASCENE_INSTANTIATE_FOR_EACH(NearestInColumn);
DAMASCENE_INSTANTIATE_FOR_EACH(FindNearestValid);
DAMASCENE_INSTANTIATE_FOR_EACH(FillImage);
DAMASCENE_INSTANTIATE_FOR_EACH(FillLabels);
DAMASCENE_INSTANTIATE_FOR_EACH(BytesToFloats);
DAMASCENE_INSTANTIATE_FOR_EACH(SnapFloats);
DAMASCENE_INSTANTIATE_FOR_EACH(ReduceMask);
DAMASCENE_INSTANTIATE_FOR_EACH(ReduceImage<float>);
DAMASCENE_INSTANTIATE_FOR_EACH(ReduceImage<std::uint8_t>);
DAMASCENE_INSTANTIATE_FOR_EACH(EnlargeImage<float>);
DAMASCENE_INSTANTIATE_FOR_EACH(EnlargeImage<std::uint8_t>);
DAMASCENE_INSTANTIATE_FOR_EACH(Shrink);
DAMASCENE_INSTANTIATE_FOR_EACH(Enlarge);
DAMASCENE_INSTANTIATE_FOR_EACH(EnlargeLabels);
DAMASCENE_INSTANTIATE_FOR_EACH(EnlargeContours);
DAMASCENE_INSTANTIATE_FOR_EACH(ClearMasked<float>);
DAMASCENE_INSTANTIATE_FOR_EACH(ClearMasked<std::uint8_t>);

}  // namespace damascene::detail::cuda
