#include <damascene/localcues.hpp>

#include "colour_ops.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/staging.hpp"

namespace damascene {
namespace {

constexpr const char* colour_stage = "colour";

Shape<2> checked_image_size(const Context& context, View<const float, 3> image) {
  detail::require_view(context, colour_stage, "image", image);
  if (image.shape(2) != 1) {
    detail::require_view(context, colour_stage, "image", image,
                         {image.shape(0), image.shape(1), 3});
  }
  return {image.shape(0), image.shape(1)};
}

}  // namespace

void to_gray(Context& context, View<const float, 3> image, View<float, 2> gray) {
  const detail::Staging staging(context, image, gray);
  detail::require_view(context, colour_stage, "gray", gray, checked_image_size(context, image));
  detail::for_each_pixel(context, gray.shape(), detail::ToGray{image, gray});
}

void to_lab(Context& context, View<const float, 3> image, View<float, 3> lab) {
  const detail::Staging staging(context, image, lab);
  const Shape<2> size = checked_image_size(context, image);
  detail::require_view(context, colour_stage, "lab", lab, {3, size[0], size[1]});
  detail::for_each_pixel(context, size, detail::ToLab{image, lab});
}

void quantise(Context& context, View<const float, 3> values, View<std::uint8_t, 3> labels,
              int bins) {
  const detail::Staging staging(context, values, labels);
  detail::require_view(context, colour_stage, "values", values);
  detail::require_view(context, colour_stage, "labels", labels, values.shape());
  detail::require_range(colour_stage, "bins", bins, 1, 256);
  detail::for_each(context, values.shape(), detail::Quantise{values, labels, bins});
}

}  // namespace damascene
