#include <damascene/spectral.hpp>

#include "affinity_ops.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/staging.hpp"

namespace damascene {

StencilGraph intervening_contour(Context& context, View<const float, 2> thinned_mpb,
                                 View<float, 3> weights) {
  using namespace detail;
  const View<const float, 3> callers_weights = weights;
  const Staging staging(context, thinned_mpb, weights);
  const auto [height, width] = thinned_mpb.shape();
  require_view(context, "affinities", "thinned_mpb", thinned_mpb);
  require_view(context, "affinities", "weights", weights, {link_count, height, width});

  const Array<float, 2> padded(context, {height + link_radius, link_radius + width + link_radius});
  for_each_pixel(context, padded.shape(), PixelAffinity{thinned_mpb, padded});
  const View<const float, 2> pixels = padded.crop({0, link_radius, height, width});
  for_each_pixel(context, {height, width}, LinkAffinities{pixels, weights});

  BorderAffinities border{pixels, weights};
  for (int link = 0; link < link_count; ++link) border.links[link] = link_offset(link);
  // A border clips only the paths that head for it, and then both their ends lie in its frame.
  for_each(context, {link_count, 1, border.frame_pixels()}, border);
  return {{std::begin(border.links), std::end(border.links)}, callers_weights, 1};
}

}  // namespace damascene
