#include "contours/contour_ops.hpp"
#include "contours/edge_ops.hpp"
#include "contours/skeleton_ops.hpp"
#include "core/for_each.cuh"

namespace damascene::detail::cuda {

DAMASCENE_INSTANTIATE_FOR_EACH(WeighCues);
DAMASCENE_INSTANTIATE_FOR_EACH(AddCue);
DAMASCENE_INSTANTIATE_FOR_EACH(MaxOverOrientations);
DAMASCENE_INSTANTIATE_FOR_EACH(FindRidges);
DAMASCENE_INSTANTIATE_FOR_EACH(SuppressNonmaxima);
DAMASCENE_INSTANTIATE_FOR_EACH(KeepOnContours);
DAMASCENE_INSTANTIATE_FOR_EACH(Blur);
DAMASCENE_INSTANTIATE_FOR_EACH(OrientEdges);
DAMASCENE_INSTANTIATE_MAXIMA(Weakness);
DAMASCENE_INSTANTIATE_FOR_EACH(PackPixels);
DAMASCENE_INSTANTIATE_FOR_EACH(ThinOnce);
DAMASCENE_INSTANTIATE_FOR_EACH(KeepPixels);

}  // namespace damascene::detail::cuda
