#include <damascene/contours.hpp>

#include "contours/steps.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/staging.hpp"
#include "core/workspace.hpp"
#include "skeleton_ops.hpp"

namespace damascene {

void thin_to_skeleton(Context& context, View<const float, 2> map, View<float, 2> thin) {
  using namespace detail;
  const Staging staging(context, map, thin);
  require_view(context, "thinning", "map", map);
  require_view(context, "thinning", "thin", thin, map.shape());
  const Shape<2> words{map.shape(0), divide_up(map.shape(1), pixels_per_word)};
  const Array<std::uint32_t, 2> bits(context, words);
  const Array<std::uint32_t, 2> spare(context, words);
  for_each_pixel(context, words, PackPixels{map, bits});

  // Passes run in batches, because one costs less than asking the device whether it is needed.
  constexpr Index passes = 4;
  const Array<std::int32_t, 1> changed(context, {passes});
  do {
    fill_bytes(context, changed, 0);
    for (Index pass = 0; pass < passes; pass += 2) {
      for_each_pixel(context, words, ThinOnce{bits, spare, &changed(pass)});
      for_each_pixel(context, words, ThinOnce{spare, bits, &changed(pass + 1)});
    }
  } while (download_vector(context, changed).back() != 0);
  for_each_pixel(context, map.shape(), KeepPixels{map, bits, thin});
}

Index detail::thin_to_skeleton_bytes(const Shape<2>& size) {
  return plane_bytes<std::uint32_t>({size[0], divide_up(size[1], pixels_per_word)}, 2);
}

}  // namespace damascene
