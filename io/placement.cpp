// This file turns pixels into places and areas on the ground.
#include <cmath>

#include <damascene/array.hpp>

#include "core/checks.hpp"
#include "core/portable.hpp"
#include "io/georeference.hpp"

namespace damascene::detail {
namespace {

using Homogeneous = std::array<double, 3>;

/// Returns the area of the parallelogram that is spanned by `b - a` and `d - c`.
double spanned_area(const Homogeneous& a, const Homogeneous& b, const Homogeneous& c,
                    const Homogeneous& d) {
  const auto term = [&](int i, int j) {
    return (b[i] - a[i]) * (d[j] - c[j]) - (b[j] - a[j]) * (d[i] - c[i]);
  };
  return std::hypot(term(0, 1), term(1, 2), term(2, 0));
}

/// Returns the area of every `step`th pixel in each direction, and of the last ones.
Array<double, 2> sampled_pixel_areas(const Shape<2>& size, Index step, const Georeference& place) {
  const Placement placement(place);
  Array<double, 2> areas({(size[0] - 1) / step + 2, (size[1] - 1) / step + 2});
  std::vector<Homogeneous> points;
  for (Index i = 0; i < areas.size(); ++i) {
    const auto y = static_cast<double>(min(i / areas.shape(1) * step, size[0] - 1));
    const auto x = static_cast<double>(min(i % areas.shape(1) * step, size[1] - 1));
    for (const auto& [down, across] : {std::pair(0.5, 0.0), {0.5, 1.0}, {0.0, 0.5}, {1.0, 0.5}}) {
      const auto [east, north] = placement.on_map(y + down, x + across);
      points.push_back({east, north, 0});
    }
  }
  bool is_on_earth = false;
  if constexpr (has_gdal) is_on_earth = gdal::to_geocentric(place, points);
  if (!is_on_earth) return {};
  for (Index i = 0; i < areas.size(); ++i) {
    const Homogeneous* sides = &points[4 * i];
    areas.data()[i] = spanned_area(sides[0], sides[1], sides[2], sides[3]);
  }
  return areas;
}

}  // namespace

Placement::Placement(const Georeference& place) {
  const std::array<double, 6>& t = place.transform;
  signed_pixel_area = t[1] * t[5] - t[2] * t[4];
  if constexpr (has_gdal) on_map = gdal::fit_control_points(place.control_points);
  if (on_map) {
    const double y = place.control_points[0].y, x = place.control_points[0].x;
    const auto here = on_map(y, x), right = on_map(y, x + 1), below = on_map(y + 1, x);
    if (t == Georeference().transform) {
      signed_pixel_area =
          (right[0] - here[0]) * (below[1] - here[1]) - (below[0] - here[0]) * (right[1] - here[1]);
    }
    return;
  }
  require(place.control_points.empty() || t != Georeference().transform, "georeference",
          "the control points do not span an area, so they place no polygons and no regions");
  on_map = [t](double y, double x) {
    return std::array{t[0] + t[1] * x + t[2] * y, t[3] + t[4] * x + t[5] * y};
  };
}

std::optional<std::map<std::int32_t, double>> ground_areas(View<const std::int32_t, 2> labels,
                                                           const Georeference& place) {
  // Across the whole globe, interpolating between this many samples errs by 0.03 %.
  constexpr Index samples = 64;
  const Shape<2>& size = labels.shape();
  const Index step = max(size[0], size[1]) / samples + 1;
  const Array<double, 2> sampled = sampled_pixel_areas(size, step, place);
  if (sampled.empty()) return std::nullopt;
  const auto fraction = [&](Index pixel, int axis) {
    const Index first = pixel / step * step;
    return static_cast<double>(pixel - first) /
           static_cast<double>(max(min(step, size[axis] - 1 - first), Index{1}));
  };
  std::map<std::int32_t, double> areas;
  for (Index y = 0; y < size[0]; ++y) {
    const auto in_column = [&](Index column) {
      return std::lerp(sampled(y / step, column), sampled(y / step + 1, column), fraction(y, 0));
    };
    double* area = nullptr;
    for (Index x = 0; x < size[1]; ++x) {
      if (x == 0 || labels(y, x) != labels(y, x - 1)) area = &areas[labels(y, x)];
      *area += std::lerp(in_column(x / step), in_column(x / step + 1), fraction(x, 1));
    }
  }
  return areas;
}

}  // namespace damascene::detail
