// These steps lead from a thin map's pixels to smooth lines.
#pragma once
#include <cmath>
#include <span>
#include <vector>

#include "regions/strokes.hpp"

namespace damascene::detail {

/// A contour's ink grows between these strengths. The models' best thresholds lie between them too.
inline constexpr float faintest = 0.08F, blackest = 0.45F;

inline Point operator+(const Point& a, const Point& b) {
  return {a.y + b.y, a.x + b.x};
}
inline Point operator-(const Point& a, const Point& b) {
  return {a.y - b.y, a.x - b.x};
}
inline Point operator*(float factor, const Point& a) {
  return {factor * a.y, factor * a.x};
}
inline float dot(const Point& a, const Point& b) {
  return a.y * b.y + a.x * b.x;
}
inline float length_of(const Point& a) {
  return std::sqrt(dot(a, a));
}
inline Point unit(const Point& a) {
  return 1 / std::max(length_of(a), 1e-9F) * a;
}

struct Sample : Point {
  float strength = 0;
};

struct Path {
  std::vector<Sample> samples;
  bool is_closed = false;  ///< The last sample then leads on to the first.

  Index size() const { return std::ssize(samples); }
  /// Goes round a closed path, and stops at the ends of an open one.
  Index place_of(Index i) const {
    return is_closed ? (i % size() + size()) % size() : std::clamp<Index>(i, 0, size() - 1);
  }
  const Sample& operator[](Index i) const { return samples[place_of(i)]; }
  Point tangent_at(Index i) const { return unit((*this)[i + 2] - (*this)[i - 2]); }
};

/// Follows the contours through the centres of their pixels. Each goes on through a junction or a
/// small gap where another continues it. Spurs of up to three times `radius` are left out.
std::vector<Path> trace_paths(View<const float, 2> thin, Index radius);

/// Returns the path with even steps of about one pixel.
Path resampled(const Path& path);

/// Moves the samples to the smooth curve that lies nearest to them, by these `weights`. Where a
/// weight is 1, wiggles shorter than about six times `length` go, but a circle keeps its size.
void smooth(Path& path, std::span<const double> weights, double length);

/// Moves a path onto the image's edge wherever there is a plain one nearby.
void snap_to_edges(Path& path, const EdgeImage& image, double length);

/// Keeps the points without which the line would move by more than `tolerance`.
std::vector<Point> needed_points(std::span<const Point> points, double tolerance);

}  // namespace damascene::detail
