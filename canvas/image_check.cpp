#include "canvas/image_check.hpp"

#include "check_ops.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"

namespace damascene::detail {

ImageCheck::ImageCheck(Context& context, View<const float, 3> image)
    : context_(context),
      maxima_(plane_maxima(context, {RatePixel::planes, image.shape(0), image.shape(1)},
                           RatePixel{image})) {}

ImageCheck::Result ImageCheck::finish() const {
  const std::vector<std::uint64_t> maxima = download_vector(context_, maxima_);
  require(maxima[0] != RatePixel::invalid, "detector", "a pixel is NaN or outside [0, 1]");
  return {maxima[0] == RatePixel::gray, -from_sort_key(maxima[2]), from_sort_key(maxima[1])};
}

}  // namespace damascene::detail
