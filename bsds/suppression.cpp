#include "suppression.hpp"

#include <algorithm>
#include <cmath>

#include "core/interruption.hpp"
#include "core/portable.hpp"

namespace damascene::bsds {
namespace {

using Map = Array<double, 2>;
using MapView = View<const double, 2>;

enum class Axis { y, x };

/// Returns `value(at, position, length)` for each pixel, where `at` reads along the axis.
template <class Value>
Map along(MapView map, Axis axis, const Value& value) {
  Map result(map.shape());
  for (Index y = 0; y < map.shape(0); ++y) {
    detail::Interruptible::poll();
    for (Index x = 0; x < map.shape(1); ++x) {
      result(y, x) = axis == Axis::y
                         ? value([&](Index row) { return map(row, x); }, y, map.shape(0))
                         : value([&](Index column) { return map(y, column); }, x, map.shape(1));
    }
  }
  return result;
}

Map triangle_filter(MapView map, int radius) {
  const auto triangle = [&](const auto& at, Index position, Index length) {
    double sum = 0;
    for (int step = -radius; step <= radius; ++step) {
      sum += (radius + 1 - std::abs(step)) * at(detail::mirror(position + step, length));
    }
    return sum / ((radius + 1) * (radius + 1));
  };
  return along(along(map, Axis::y, triangle), Axis::x, triangle);
}

/// Takes central differences, and one-sided ones at the border.
Map derivative(MapView map, Axis axis) {
  return along(map, axis, [](const auto& at, Index position, Index length) {
    const Index before = std::max<Index>(position - 1, 0);
    const Index after = std::min(position + 1, length - 1);
    return (at(after) - at(before)) / static_cast<double>(std::max<Index>(after - before, 1));
  });
}

double bilinear(MapView map, double y, double x) {
  y = std::clamp(y, 0.0, static_cast<double>(map.shape(0) - 1));
  x = std::clamp(x, 0.0, static_cast<double>(map.shape(1) - 1));
  const auto row = [&](double whole_y) {
    const auto at = [&](double whole_x) {
      return map(static_cast<Index>(whole_y), static_cast<Index>(whole_x));
    };
    return std::lerp(at(x), at(std::ceil(x)), x - std::floor(x));
  };
  return std::lerp(row(y), row(std::ceil(y)), y - std::floor(y));
}

double border_fade(Index position, Index length, Index margin) {
  const Index inset = std::min(position, length - 1 - position);
  return inset < margin ? static_cast<double>(inset) / static_cast<double>(margin) : 1;
}

}  // namespace

Map suppress_thick_edges(MapView map, int distance) {
  const Map edges = triangle_filter(map, 1);
  const Map broad = triangle_filter(edges, 4);
  const Map slope_y = derivative(broad, Axis::y);
  const Map xx = derivative(derivative(broad, Axis::x), Axis::x);
  const Map xy = derivative(slope_y, Axis::x);
  const Map yy = derivative(slope_y, Axis::y);

  const auto [height, width] = map.shape();
  const Index margin = std::min({Index{5}, height / 2, width / 2});
  Map thin(map.shape());
  for (Index y = 0; y < height; ++y) {
    detail::Interruptible::poll();
    for (Index x = 0; x < width; ++x) {
      if (edges(y, x) == 0) continue;
      // An exactly horizontal ridge has no mixed derivative, but must still get a vertical normal.
      const double normal = std::atan2(xy(y, x) > 0 ? -yy(y, x) : yy(y, x), xx(y, x) + 1e-5);
      bool is_ridge = true;
      for (int step = -distance; step <= distance && is_ridge; ++step) {
        is_ridge =
            1.01 * edges(y, x) >= bilinear(edges, static_cast<double>(y) + step * std::sin(normal),
                                           static_cast<double>(x) + step * std::cos(normal));
      }
      if (is_ridge)
        thin(y, x) = edges(y, x) * border_fade(y, height, margin) * border_fade(x, width, margin);
    }
  }
  return thin;
}

}  // namespace damascene::bsds
