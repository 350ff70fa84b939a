#include "canvas/image_check.hpp"

#include <fmt/format.h>

#include <damascene/error.hpp>

#include "check_ops.hpp"
#include "core/for_each.hpp"

namespace damascene::detail {

ImageCheck::ImageCheck(Context& context, View<const float, 3> image)
    : context_(context),
      width_(image.shape(1)),
      worst_(plane_maxima(context, {1, image.shape(0), width_}, RatePixel{image})) {}

bool ImageCheck::finish() const {
  const auto worst = static_cast<Index>(download_vector(context_, worst_).front());
  if (const Index pixel = worst - RatePixel::first_invalid; pixel >= 0) {
    throw InvalidArgument(
        fmt::format("detector: the pixel at row {}, column {} is NaN or outside [0, 1]",
                    pixel / width_, pixel % width_));
  }
  return worst == 0;
}

}  // namespace damascene::detail
