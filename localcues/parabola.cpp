#include "parabola.hpp"

#include <algorithm>

#include <damascene/localcues.hpp>

#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "core/staging.hpp"
#include "core/workspace.hpp"
#include "disc.hpp"

namespace damascene {
namespace detail {
namespace {

constexpr const char* parabola_stage = "parabola";

/// Berkeley's reference uses these rounded angles. They decide which offsets on the ellipse's
/// border belong to it.
constexpr double angles[orientations] = {1.5708, 1.1781, 0.7854, 0.3927, 0, 2.7489, 2.3562, 1.9635};

/// Rounds the product, as Berkeley's reference does. An FMA could move an offset across the border.
double rounded_product(double a, double b) {
  const volatile double product = a * b;
  return product;
}

std::vector<EllipseTap> ellipse_taps(int radius, int orientation) {
  const double cos = std::cos(angles[orientation]);
  const double sin = std::sin(angles[orientation]);
  const double half_width = max(1.5, radius / 4.0);
  std::vector<EllipseTap> taps;
  for (int dy = 0; dy <= radius; ++dy) {
    for (int dx = dy == 0 ? 1 : -radius; dx <= radius; ++dx) {
      const double p = dy * cos - dx * sin;
      const double q = dx * cos + dy * sin;
      if (rounded_product(p * p, 1.0 / (radius * radius)) +
              rounded_product(q * q, 1 / (half_width * half_width)) <=
          1) {
        taps.push_back({dy, dx, static_cast<float>(p), static_cast<float>(p * p)});
      }
    }
  }
  return taps;
}

/// Returns the runs of each length, from 1 on.
std::array<std::vector<TapRun>, TapRun::max_length> runs_of(std::vector<EllipseTap> taps) {
  for (EllipseTap& tap : taps) {
    if (tap.dx < 0) tap = {-tap.dy, -tap.dx, -tap.p};
  }
  std::ranges::sort(taps, {}, [](const EllipseTap& tap) { return std::pair(tap.dx, tap.dy); });
  std::array<std::vector<TapRun>, TapRun::max_length> runs;
  for (auto first = taps.begin(), end = first; first != taps.end(); first = end) {
    while (end != taps.end() && end - first < TapRun::max_length && end->dx == first->dx) ++end;
    runs[end - first - 1].push_back(
        {static_cast<std::int16_t>(first->dy), static_cast<std::int16_t>(first->dx), first->p});
  }
  return runs;
}

struct FitTable {
  /// The key is the radius, and the height and width of the weights.
  FitTable(Context& context, const Shape<3>& key)
      : weights(context, {orientations, key[1], key[2]}),
        fit{.radius = static_cast<int>(key[0]), .weights = weights} {
    std::vector<EllipseTap> all;
    std::vector<TapRun> all_runs;
    int* run_end = fit.first_run;
    for (int orientation = 0; orientation < orientations; ++orientation) {
      const std::vector<EllipseTap> own = ellipse_taps(fit.radius, orientation);
      for (const std::vector<TapRun>& of_length : runs_of(own)) {
        all_runs.insert(all_runs.end(), of_length.begin(), of_length.end());
        *++run_end = static_cast<int>(all_runs.size());
      }
      fit.p_per_row[orientation] = static_cast<float>(std::cos(angles[orientation]));
      for (const EllipseTap& tap : own) {
        all.push_back(tap);
        fit.halo_y[orientation] = max(fit.halo_y[orientation], tap.dy);
        fit.halo_x[orientation] = max(fit.halo_x[orientation], std::abs(tap.dx));
      }
      fit.first_tap[orientation + 1] = static_cast<int>(all.size());
    }
    taps = upload_vector(context, all);
    fit.taps = taps.data();
    all_runs.emplace_back();  // The GPU loads one run ahead.
    runs = upload_vector(context, all_runs);
    fit.runs = runs.data();
    for_each(context, weights.shape(), SolveFitWeights{fit});
  }

  Array<EllipseTap, 1> taps;
  Array<TapRun, 1> runs;
  Array<FitWeights, 3> weights;
  ParabolaFit fit;
};

}  // namespace

Index fit_table_bytes(int radius) {
  const Shape<2> square = with_margin({1, 1}, radius);
  // The taps are half of an ellipse, which fills less than half of the square, so the runs fit too.
  return plane_bytes<FitWeights>(square, orientations) +
         plane_bytes<EllipseTap>(square, orientations / 2);
}

ParabolaFit parabola_fit(Context& context, int radius, const Shape<2>& size) {
  const Index side = 2 * radius + 1;
  return resource<FitTable>(context, Shape<3>{radius, min(size[0], side), min(size[1], side)}).fit;
}

}  // namespace detail

void fit_parabolas(Context& context, View<const float, 4> gradients, View<float, 4> fitted,
                   const std::vector<int>& radii, const std::optional<Rect>& region) {
  using namespace detail;
  const Staging staging(context, gradients, fitted);
  require_range(parabola_stage, "the number of radii", static_cast<double>(radii.size()), 1, 256);
  for (const int radius : radii) require_range(parabola_stage, "a radius", radius, 1, max_radius);
  const Shape<2> size{gradients.shape(2), gradients.shape(3)};
  require_view(context, parabola_stage, "gradients", gradients,
               {std::ssize(radii), orientations, size[0], size[1]});
  const Rect rect = checked_region(parabola_stage, region, size);
  require_view(context, parabola_stage, "fitted", fitted,
               {std::ssize(radii), orientations, rect.height, rect.width});
  require(fitted.data() != gradients.data(), parabola_stage,
          "fitted must not share memory with gradients");
  DAMASCENE_DISPATCH(compute_fits, context, ParabolaProblem{gradients, fitted, radii, rect});
}

}  // namespace damascene
