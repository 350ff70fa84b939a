// This is Schneider's method: each curve keeps the line's tangents at its ends, fits their lengths
// by least squares, and is split where it strays too far.
#include <array>

#include "core/portable.hpp"
#include "paths.hpp"

namespace damascene::detail {
namespace {

using Bezier = std::array<Point, 4>;

std::array<float, 4> bernstein(float t) {
  const float s = 1 - t;
  return {s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t};
}

Point point_of(const Bezier& curve, float t) {
  const auto [a, b, c, d] = bernstein(t);
  return a * curve[0] + b * curve[1] + c * curve[2] + d * curve[3];
}

/// Returns the curve nearest to the points at these parameters. It counts from the first point.
Bezier nearest_curve(std::span<const Sample> points, std::span<const float> parameters,
                     const Point& leaving, const Point& arriving) {
  const Point end = points.back() - points[0];
  double first = 0, mixed = 0, second = 0, first_side = 0, second_side = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto [a, b, c, d] = bernstein(parameters[i]);
    const Point rest = points[i] - points[0] - (c + d) * end;
    first += b * b;
    mixed -= b * c * dot(leaving, arriving);
    second += c * c;
    first_side += b * dot(leaving, rest);
    second_side -= c * dot(arriving, rest);
  }
  const double determinant = first * second - mixed * mixed;
  auto out = static_cast<float>((first_side * second - second_side * mixed) / determinant);
  auto in = static_cast<float>((second_side * first - first_side * mixed) / determinant);
  const auto length = static_cast<float>(points.size() - 1);
  if (points.size() < 4 || !(out > 0 && in > 0 && out < length && in < length))
    out = in = length_of(end) / 3;
  return {Point{}, out * leaving, end - in * arriving, end};
}

void add_curves(const Path& path, Index first, Index last, float tolerance,
                std::vector<Point>& chain) {
  const std::span points(&path.samples[first], last - first + 1);
  std::vector<float> parameters(points.size());
  for (std::size_t i = 0; i < points.size(); ++i)
    parameters[i] = static_cast<float>(i) / static_cast<float>(last - first);
  const Index sought = 2;
  const auto tangent_at = [&](Index i) {
    // A chord that reaches only one way would miss a curve's tangent.
    if (i == 0) return unit(4 * (path[sought] - path[0]) - (path[2 * sought] - path[0]));
    if (i + 1 < path.size()) return unit(path[i + 1] - path[i - 1]);
    return unit(4 * (path[i] - path[i - sought]) - (path[i] - path[i - 2 * sought]));
  };
  Index worst = 0;
  for (int round = 0; round < 4; ++round) {
    const Bezier curve = nearest_curve(points, parameters, tangent_at(first), tangent_at(last));
    float error = 0;
    for (Index i = 1; i < last - first; ++i) {
      float& t = parameters[i];
      const Point point = points[i] - points[0];
      const Point speed = 50 * (point_of(curve, t + 0.01F) - point_of(curve, t - 0.01F));
      t = clamp_to_unit(t + dot(point - point_of(curve, t), speed) / max(dot(speed, speed), 1e-6F));
      const float distance = length_of(point - point_of(curve, t));
      if (distance > error) worst = i;
      error = max(error, distance);
    }
    if (error <= tolerance) {
      chain.insert(chain.end(), {points[0] + curve[1], points[0] + curve[2], points.back()});
      return;
    }
    if (error > 10 * tolerance) break;
  }
  // A split near the middle keeps the time at n log n.
  const Index margin = max<Index>((last - first) / 4, 1);
  const Index split = std::clamp(first + worst, first + margin, last - margin);
  add_curves(path, first, split, tolerance, chain);
  add_curves(path, split, last, tolerance, chain);
}

}  // namespace

std::vector<Point> fit_beziers(const std::vector<Point>& line, float tolerance) {
  if (line.size() < 2) return line;
  Path path;
  for (const Point& point : line) path.samples.push_back({point});
  path = resampled(path);
  std::vector<Point> chain{path[0]};
  add_curves(path, 0, path.size() - 1, tolerance, chain);
  return chain;
}

}  // namespace damascene::detail
