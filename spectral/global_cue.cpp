#include "spectral/global_cue.hpp"

#include <damascene/contours.hpp>
#include <damascene/spectral.hpp>

#include "affinity_ops.hpp"
#include "core/fill.hpp"
#include "core/workspace.hpp"
#include "eigensolver/for_images.hpp"
#include "global_cue_ops.hpp"

namespace damascene::detail {
namespace {

std::vector<Span> spans_along(Index length, Index window) {
  if (window == 0 || length <= window) return {{0, length, {}}};
  const Index overlap = window / 4;
  const Index count = divide_up(length - overlap, window - overlap);
  std::vector<Span> spans{{0, window, {.length = static_cast<float>(overlap)}}};
  while (std::ssize(spans) < count) {
    Span& before = spans.back();
    const Index first = std::ssize(spans) * (length - window) / (count - 1);
    const auto step = static_cast<float>(first - before.first);
    // The fade lies in the middle of the two windows' overlap.
    const float rises_from = (static_cast<float>(window - overlap) - step) / 2;
    before.fade.falls_from = step + rises_from;
    spans.push_back({first, window, {rises_from, INFINITY, before.fade.length}});
  }
  return spans;
}

/// Eigenvalues fall as a grid grows, and sPb divides by their roots. This factor restores the
/// strength that the weights were trained on: that of a BSDS image,
/// or of the whole image if it is smaller.
float size_correction(Index image_pixels, Index window_pixels, Index problem_pixels) {
  constexpr Index bsds_pixels = Index{321} * 481;
  const auto fraction = [](Index part, Index whole) {
    return static_cast<double>(min(part, bsds_pixels)) / static_cast<double>(whole);
  };
  // The first factor preserves the best threshold on BSDS train.
  // The second corrects for pooling, which thickens the contours.
  return static_cast<float>(std::pow(fraction(image_pixels, problem_pixels), 0.3) *
                            std::pow(fraction(window_pixels, window_pixels), 0.075));
}

Array<float, 3> planes_like(Context& context, Index count, View<const float, 2> plane) {
  return {context, {count, plane.shape(0), plane.shape(1)}};
}

/// Writes one eigenproblem's vectors, and rescales all but the constant one.
EigenResult find_vectors(Context& context, StageTimer& timer, View<const float, 2> contours,
                         double tolerance, View<float, 3> vectors) {
  const Array<float, 3> affinities = planes_like(context, link_count, contours);
  const StencilGraph graph = intervening_contour(context, contours, affinities);

  timer.begin("eigensolver");
  const Index count = min(vectors.shape(0), contours.size());
  EigenResult result =
      float32_eigenpairs(context, graph, vectors.slice(0, 0, count), {.tolerance = tolerance});

  timer.begin("spb");
  fill(context, vectors.slice(0, count, vectors.shape(0) - count), 0);
  rescale_eigenvectors(context, vectors.slice(0, 1, vectors.shape(0) - 1));
  return result;
}

}  // namespace

SpectralLayout::SpectralLayout(const Shape<2>& size, const SpectralOptions& options)
    : rows(spans_along(size[0], options.window)), columns(spans_along(size[1], options.window)) {
  if (options.window > 0) return;
  while (problem_size()[0] * problem_size()[1] > options.max_pixels) ++reduction;
  // A strip's eigenvalues fall with the square of its length, soon below what float32 resolves.
  constexpr Index longest_strip = 8192, reduced_strip = 1024, min_aspect = 64;
  const auto [shorter, longer] = std::ranges::minmax(problem_size());
  if (longer > longest_strip && longer > min_aspect * shorter)
    reduction = divide_up(std::ranges::max(size), reduced_strip);
}

/// At full scale, a contour at x makes the eigenvectors step at x + 0.5. The upsampling is offset
/// so that a coarse cell's step likewise falls half a pixel past the centre of the pixels it pools.
Sampling SpectralLayout::sampling() const {
  const float step = 1 / static_cast<float>(reduction);
  const Index first_pooled = reduction / 2;
  const float middle = static_cast<float>(2 * first_pooled + reduction - 1) / 2;
  const Sampling::Axis axis{step, 0.5F - (middle + 0.5F) * step};
  return {axis, axis};
}

SpectralResult add_spb_of_contours(Context& context, StageTimer& timer,
                                   View<const float, 2> contours, const SpectralOptions& options,
                                   const SpectralOutputs& outputs) {
  const SpectralLayout layout(contours.shape(), options);
  SpectralResult result{.reduction = layout.reduction};
  const auto add_window = [&](const Span& row, const Span& column) {
    timer.begin("affinities");
    const Rect window{row.first, column.first, row.length, column.length};
    View<const float, 2> grid = contours.crop(window);
    Array<float, 2> pooled;
    if (layout.reduction > 1) {
      pooled = {context, layout.problem_size()};
      for_each_pixel(context, pooled.shape(), PoolContours{grid, layout.reduction, pooled});
      grid = pooled;
    }
    // Without any contour the eigenvectors are the grid's own waves, which are no boundaries.
    Array<std::uint64_t, 1> any_contour;
    if (!outputs.sum.empty())
      any_contour = plane_maxima(context, as_stack(grid).shape(), AnyContour{grid});
    // A GPU that solves the problem in any case is not kept waiting for that answer.
    const bool is_asked = layout.has_windows() || context.backend() == Backend::cpu;
    const bool wants_spb =
        !outputs.sum.empty() && (!is_asked || download_vector(context, any_contour)[0] != 0);
    if (!wants_spb && layout.has_windows()) return;

    const Array<float, 3> vectors = planes_like(context, options.eigenvectors, grid);
    const EigenResult solution = find_vectors(context, timer, grid, options.tolerance, vectors);
    if (result.eigenvalues.empty()) result.eigenvalues = solution.eigenvalues;
    result.converged &= solution.converged;
    if (outputs.on_vectors)
      outputs.on_vectors(vectors.slice(0, 1, options.eigenvectors - 1), layout.sampling());
    const std::vector eigenvalues(solution.eigenvalues.begin() + 1, solution.eigenvalues.end());
    if (!wants_spb || eigenvalues.empty()) return;

    timer.begin("spb");
    const Array<float, 3> spb = planes_like(context, orientations, grid);
    spectral_pb(context, vectors.slice(0, 1, std::ssize(eigenvalues)), eigenvalues, spb);
    if (!is_asked) for_each(context, spb.shape(), ClearUnless{any_contour.data(), spb});
    if (spb.shape() == outputs.sum.shape())
      return add_cue(context, spb, outputs.weight, outputs.sum);
    const float weight =
        outputs.weight *
        size_correction(contours.size(), window.height * window.width, grid.size());
    for_each_pixel(context, {window.height, window.width},
                   BlendSpb{spb, layout.sampling(), row.fade, column.fade,
                            ContourGate{contours, pooled}, weight, outputs.sum.crop(window)});
  };
  for (const Span& row : layout.rows) {
    for (const Span& column : layout.columns) add_window(row, column);
  }
  return result;
}

Index spb_of_contours_bytes(const Context& context, const Shape<2>& size,
                            const SpectralOptions& options, ContourDensity contours,
                            Index callback_bytes) {
  const SpectralLayout layout(size, options);
  const Shape<2> grid = layout.problem_size();
  const Index pooled_and_vectors = plane_bytes(grid, 1 + options.eigenvectors);
  // Pooling keeps all contours on a smaller grid, so they lie denser.
  const Index density = contours == ContourDensity::densest ? greatest_density : layout.reduction;
  // The solver takes far more than the padded plane that the affinities are made from.
  const Index solving = plane_bytes(grid, link_count) +
                        stencil_solver_bytes(context, grid, options.eigenvectors, density);
  return pooled_and_vectors + std::max({solving, callback_bytes, plane_bytes(grid, orientations)});
}

}  // namespace damascene::detail
