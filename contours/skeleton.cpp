#include <damascene/contours.hpp>

#include "contours/steps.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/staging.hpp"
#include "core/workspace.hpp"
#include "skeleton_ops.hpp"

namespace damascene {
namespace detail {
namespace {

/// Passes run in fours, because one costs less than asking a GPU whether it is needed.
void thin_until_unchanged(Context& context, const Thinning& thinning, int pass) {
  const View<std::int32_t, 2> last_changes = thinning.changes.slice(1, thinning.even.shape(1), 1);
  do {
    for (const int end = pass + 4; pass < end; ++pass)
      for_each(context, thinning.even.shape(), ThinOnce{thinning, pass});
  } while (std::ranges::max(download_vector(context, last_changes)) == pass - 1);
}

void thin_with(Context& context, View<const float, 3> maps, View<float, 3> thin,
               const std::function<void(const Thinning&)>& run_passes) {
  const auto [images, height, width] = maps.shape();
  const Array<std::uint32_t, 4> bits(context,
                                     {2, images, height, divide_up(width, pixels_per_word)});
  const Array<std::int32_t, 2> changes(context, {images, height + 1});
  const Thinning thinning{bits[0], bits[1], changes};
  for_each(context, bits[0].shape(), PackPixels{maps, thinning});
  run_passes(thinning);
  for_each(context, maps.shape(), KeepPixels{maps, bits[0], thin});
}

}  // namespace

void cpu::finish_thinning(Context& context, const Thinning& thinning, int first_pass) {
  thin_until_unchanged(context, thinning, first_pass);
}

void thin_contours(Context& context, View<const float, 3> maps, View<float, 3> thin) {
  thin_with(context, maps, thin, [&](const Thinning& thinning) {
    // Contours are a few pixels thick, so these passes leave little or nothing to do.
    constexpr int passes = 3;
    for (int pass = 1; pass <= passes; ++pass)
      for_each(context, thinning.even.shape(), ThinOnce{thinning, pass});
    DAMASCENE_DISPATCH(finish_thinning, context, thinning, passes + 1);
  });
}

void thin_contours(Context& context, View<float, 2> map) {
  thin_contours(context, as_stack(map), as_stack(map));
}

Index thin_to_skeleton_bytes(const Shape<2>& size) {
  return plane_bytes<std::uint32_t>({size[0], divide_up(size[1], pixels_per_word)}, 2) +
         plane_bytes<std::int32_t>({size[0] + 1, 1});
}

}  // namespace detail

void thin_to_skeleton(Context& context, View<const float, 2> map, View<float, 2> thin) {
  using namespace detail;
  const Staging staging(context, map, thin);
  require_view(context, "thinning", "map", map);
  require_view(context, "thinning", "thin", thin, map.shape());
  // A caller's shapes may be thick, so every pass gets the whole GPU.
  thin_with(context, as_stack(map), as_stack(thin),
            [&](const Thinning& thinning) { thin_until_unchanged(context, thinning, 1); });
}

}  // namespace damascene
