#include "damascene/global_cue.hpp"

#include <damascene/contours.hpp>
#include <damascene/spectral.hpp>

#include "core/fill.hpp"

namespace damascene::detail {
namespace {

constexpr Index affinity_planes = 40;

std::vector<Span> spans_along(Index length, Index window) {
  if (window == 0 || length <= window) return {{0, length, {}}};
  const Index overlap = window / 4;
  const Index count = divide_up(length - overlap, window - overlap);
  std::vector<Span> spans{{0, window, {.length = static_cast<float>(overlap)}}};
  while (std::ssize(spans) < count) {
    Span& before = spans.back();
    const Index first = std::ssize(spans) * (length - window) / (count - 1);
    const auto step = static_cast<float>(first - before.first);
    // The fade lies in the middle of what the two share.
    const float rises_from = (static_cast<float>(window - overlap) - step) / 2;
    before.fade.falls_from = step + rises_from;
    spans.push_back({first, window, {rises_from, INFINITY, before.fade.length}});
  }
  return spans;
}

/// Eigenvalues fall as a grid grows, and sPb divides by their roots. This brings it to the strength
/// that the weights were trained on: that of a BSDS image, or of the whole image if it is smaller.
float size_correction(Index image_pixels, Index window_pixels, Index problem_pixels) {
  constexpr Index bsds_pixels = Index{321} * 481;
  const auto share = [](Index part, Index whole) {
    return static_cast<double>(smaller(part, bsds_pixels)) / static_cast<double>(whole);
  };
  // The first keeps the best threshold on BSDS train. The second is for pooling, which thickens
  // walls.
  return static_cast<float>(std::pow(share(image_pixels, problem_pixels), 0.3) *
                            std::pow(share(window_pixels, window_pixels), 0.075));
}

bool has_contour(Context& context, View<const float, 2> contours) {
  const auto any = plane_maxima(context, as_stack(contours).shape(), AnyContour{contours});
  return download_vector(context, any)[0] != 0;
}

Array<float, 3> planes_like(Context& context, Index count, View<const float, 2> plane) {
  return {context, {count, plane.shape(0), plane.shape(1)}};
}

/// sPb on the grid of `contours`, if it is wanted.
Array<float, 3> solve(const GlobalCue& cue, View<const float, 2> contours, bool wants_spb) {
  Context& context = cue.context;
  const Array<float, 3> affinities = planes_like(context, affinity_planes, contours);
  const StencilGraph graph = intervening_contour(context, contours, affinities);

  cue.timer.begin("eigensolver");
  const Array<float, 3> vectors = planes_like(context, cue.options.model.eigenvectors, contours);
  const Index count = smaller(vectors.shape(0), contours.size());
  const EigenResult result = smallest_eigenpairs(context, graph, vectors.slice(0, 0, count),
                                                 {.tolerance = cue.options.tolerance});
  if (cue.report.eigenvalues.empty()) cue.report.eigenvalues = result.eigenvalues;
  cue.report.converged &= result.converged;

  cue.timer.begin("spb");
  fill(context, vectors.slice(0, count, vectors.shape(0) - count), 0);
  const View<float, 3> varying = vectors.slice(0, 1, vectors.shape(0) - 1);
  rescale_eigenvectors(context, varying);
  cue.on_vectors(varying);
  if (!wants_spb || count == 1) return {};
  cue.timer.begin("spb");
  Array<float, 3> spb = planes_like(context, orientations, contours);
  spectral_pb(context, varying.slice(0, 0, count - 1),
              {result.eigenvalues.begin() + 1, result.eigenvalues.end()}, spb);
  return spb;
}

}  // namespace

SpectralLayout::SpectralLayout(const Shape<2>& size, const DetectorOptions& options)
    : rows(spans_along(size[0], options.spectral_window)),
      columns(spans_along(size[1], options.spectral_window)) {
  if (options.spectral_window > 0) return;
  while (problem_size()[0] * problem_size()[1] > options.spectral_pixels) ++reduction;
}

/// At full scale the vectors step half a pixel past a contour. A cell's step is put half a pixel
/// past the middle of the pixels that it pools.
Sampling SpectralLayout::sampling() const {
  const float step = 1 / static_cast<float>(reduction);
  const Index first_pooled = reduction / 2;
  const float middle = static_cast<float>(2 * first_pooled + reduction - 1) / 2;
  const Sampling::Axis axis{step, 0.5F - (middle + 0.5F) * step};
  return {axis, axis};
}

void GlobalCue::add(View<const float, 2> thinned_mpb, float weight, View<float, 3> sum) const {
  for (const Span& row : layout.rows) {
    for (const Span& column : layout.columns) {
      timer.begin("affinities");
      const Rect window{row.first, column.first, row.length, column.length};
      View<const float, 2> contours = thinned_mpb.crop(window);
      Array<float, 2> pooled;
      if (layout.reduction > 1) {
        pooled = {context, layout.problem_size()};
        for_each_pixel(context, pooled.shape(), PoolContours{contours, layout.reduction, pooled});
        contours = pooled;
      }
      // Without any contour the eigenvectors are the grid's own waves, which are no boundaries.
      const bool wants_spb = !sum.empty() && has_contour(context, contours);
      if (!wants_spb && layout.has_windows()) continue;
      const Array<float, 3> spb = solve(*this, contours, wants_spb);
      if (spb.empty()) continue;
      if (spb.shape() == sum.shape()) return add_cue(context, spb, weight, sum);
      for_each_pixel(
          context, {window.height, window.width},
          BlendSpb{spb,
                   layout.sampling(),
                   row.fade,
                   column.fade,
                   {thinned_mpb, pooled},
                   weight * size_correction(thinned_mpb.size(), window.height * window.width,
                                            contours.size()),
                   sum.crop(window)});
    }
  }
}

}  // namespace damascene::detail
