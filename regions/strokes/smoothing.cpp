#include <array>

#include "../simplify.hpp"
#include "core/portable.hpp"
#include "paths.hpp"

namespace damascene::detail {

Path resampled(const Path& path) {
  const Index steps = path.size() - (path.is_closed ? 0 : 1);
  std::vector<double> along(steps + 1);
  for (Index i = 0; i < steps; ++i) along[i + 1] = along[i] + length_of(path[i + 1] - path[i]);
  if (steps == 0 || !(along.back() > 0)) return path;
  const Index count = max<Index>(std::llround(along.back()), 1);
  Path even{.is_closed = path.is_closed};
  for (Index i = 0, step = 0; i < count + (path.is_closed ? 0 : 1); ++i) {
    const double place = along.back() * static_cast<double>(i) / static_cast<double>(count);
    while (step + 1 < steps && along[step + 1] <= place) ++step;
    const auto fraction =
        static_cast<float>((place - along[step]) / max(along[step + 1] - along[step], 1e-9));
    const Sample &from = path[step], &to = path[step + 1];
    even.samples.push_back(
        {from + fraction * (to - from), std::lerp(from.strength, to.strength, fraction)});
  }
  return even;
}

// This is Whittaker's smoother with third differences, solved by a banded Cholesky factor.
void smooth(Path& path, std::span<const double> weights, double length) {
  // A closed path is laid out with some of itself before and after it.
  const Index margin = path.is_closed ? static_cast<Index>(24 * length) : 0;
  const Index count = path.size() + 2 * margin;
  constexpr int band = 3;
  constexpr double difference[] = {1, -3, 3, -1};
  struct Row {
    std::array<double, band + 1> entries{};  ///< These lie on the diagonal and to its right.
    std::array<double, 2> sides{};
  };
  std::vector<Row> rows(count + band);
  const Point origin = path[0];
  const double stiffness = std::pow(length, 6);
  for (Index i = 0; i < count; ++i) {
    const double weight = weights[path.place_of(i - margin)];
    const Point point = path[i - margin] - origin;
    rows[i].entries[0] += weight;
    rows[i].sides = {weight * point.y, weight * point.x};
    for (int a = 0; i + band < count && a <= band; ++a) {
      for (int b = a; b <= band; ++b)
        rows[i + a].entries[b - a] += stiffness * difference[a] * difference[b];
    }
  }
  for (Index i = 0; i < count; ++i) {
    for (int a = 1; a <= band; ++a) {
      const double factor = rows[i].entries[a] / rows[i].entries[0];
      for (int b = a; b <= band; ++b) rows[i + a].entries[b - a] -= factor * rows[i].entries[b];
      for (const int axis : {0, 1}) rows[i + a].sides[axis] -= factor * rows[i].sides[axis];
    }
  }
  for (Index i = count - 1; i >= margin; --i) {
    auto& [entries, sides] = rows[i];
    for (const int axis : {0, 1}) {
      for (int a = 1; a <= band; ++a) sides[axis] -= entries[a] * rows[i + a].sides[axis];
      sides[axis] /= entries[0];
    }
    if (i - margin >= path.size()) continue;
    static_cast<Point&>(path.samples[i - margin]) =
        origin + Point{static_cast<float>(sides[0]), static_cast<float>(sides[1])};
  }
}

std::vector<Point> needed_points(std::span<const Point> points, double tolerance) {
  constexpr std::size_t longest_step = 64;
  std::vector<Point> needed(points.begin(), points.begin() + min<Index>(std::ssize(points), 1));
  for (std::size_t first = 0, last = 1; last < points.size(); ++last) {
    const auto strays = [&](const Point& point) {
      return distance_to_segment(point, points[first], points[last + 1]) > tolerance;
    };
    if (last + 1 < points.size() && last - first < longest_step &&
        std::none_of(&points[first + 1], &points[last + 1], strays))
      continue;
    needed.push_back(points[last]);
    first = last;
  }
  return needed;
}

}  // namespace damascene::detail
