#include "detector/image_check.hpp"

#include "check_ops.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"

namespace damascene::detail {

ImageCheck::ImageCheck(Context& context)
    : context_(context), maxima_(zeros<std::uint64_t, 1>(context, {RatePixel::planes})) {}

void ImageCheck::add(View<const float, 3> image) {
  const Shape<3> extent{RatePixel::planes, image.shape(0), image.shape(1)};
  DAMASCENE_DISPATCH(raise_maxima, context_, extent, RatePixel{image}, maxima_.data());
}

ImageCheck::Result ImageCheck::finish() const {
  const std::vector<std::uint64_t> maxima = download_vector(context_, maxima_);
  require(maxima[0] != RatePixel::invalid, "detector", "a pixel is NaN or outside [0, 1]");
  return {maxima[0] == RatePixel::gray, -from_sort_key(maxima[2]), from_sort_key(maxima[1])};
}

}  // namespace damascene::detail
