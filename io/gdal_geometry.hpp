// These visitors bring a feature's geometry to where an image lies.
#pragma once
#include <cmath>
#include <vector>

#include <ogr_geometry.h>

#include "gdal_systems.hpp"
#include "io/georeference.hpp"

namespace damascene::detail::gdal {

using Vertex = std::array<double, 2>;

/// Moves what lies beyond `bound` onto it, as in Sutherland and Hodgman's clipping. A ring stays
/// closed, and need not be valid. `outward` is 1 for an upper bound, and -1 for a lower one.
inline std::vector<Vertex> clipped(const std::vector<Vertex>& path, int axis, double bound,
                                   int outward) {
  const auto is_beyond = [&](const Vertex& vertex) { return outward * (vertex[axis] - bound) > 0; };
  std::vector<Vertex> result;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (i > 0 && is_beyond(path[i - 1]) != is_beyond(path[i])) {
      Vertex inner = path[i - 1], outer = path[i];
      if (is_beyond(inner)) std::swap(inner, outer);
      const double fraction = (bound - inner[axis]) / (outer[axis] - inner[axis]);
      Vertex& crossing = result.emplace_back(Vertex{bound, bound});
      crossing[1 - axis] = std::lerp(inner[1 - axis], outer[1 - axis], fraction);
    }
    result.push_back(path[i]);
    if (is_beyond(path[i])) result.back()[axis] = bound;
  }
  return result;
}

/// GDAL walks along the whole of a line, pixel by pixel, and counts the pixels in an `int`. So a
/// `Clipper` confines a geometry's lines and rings to a box.
class Clipper : public OGRDefaultGeometryVisitor {
 public:
  explicit Clipper(const OGREnvelope& box) : box_(box) {}

  using OGRDefaultGeometryVisitor::visit;
  void visit(OGRLinearRing* ring) override {
    ring->closeRings();
    visit(static_cast<OGRLineString*>(ring));
  }
  void visit(OGRLineString* line) override {
    OGREnvelope extent;
    line->getEnvelope(&extent);
    if (box_.Contains(extent) != 0) return;
    std::vector<Vertex> path;
    for (const OGRPoint& point : *line) path.push_back({point.getX(), point.getY()});
    path = clipped(clipped(path, 0, box_.MinX, -1), 0, box_.MaxX, 1);
    path = clipped(clipped(path, 1, box_.MinY, -1), 1, box_.MaxY, 1);
    line->empty();
    for (const auto& [x, y] : path) line->addPoint(x, y);
  }

 private:
  OGREnvelope box_;
};

/// Reprojecting a larger coordinate can take without end, and clipping it loses all precision.
struct CoordinateCheck : OGRDefaultConstGeometryVisitor {
  using OGRDefaultConstGeometryVisitor::visit;
  void visit(const OGRPoint* point) override {
    holds &= std::abs(point->getX()) <= 1e12 && std::abs(point->getY()) <= 1e12;
  }

  bool holds = true;
};

/// A `Straightener` moves points to where the plain transform has the pixel that the control points
/// give them.
class Straightener : public OGRDefaultGeometryVisitor {
 public:
  explicit Straightener(const Georeference& place)
      : to_pixels_(fit_control_points(place.control_points, true)), plain_({place.transform}) {}

  bool is_needed() const { return to_pixels_ != nullptr; }
  using OGRDefaultGeometryVisitor::visit;
  void visit(OGRPoint* point) override {
    const auto [x, y] = to_pixels_(point->getY(), point->getX());
    const auto [east, north] = plain_.on_map(y, x);
    point->setX(east);
    point->setY(north);
  }

 private:
  decltype(Placement::on_map) to_pixels_;
  Placement plain_;
};

/// Longitudes repeat, so an `Unwrapper` moves each line or ring by whole turns to where it is
/// nearest to `view`, and closes its jumps across 180 degrees.
class Unwrapper : public OGRDefaultGeometryVisitor {
 public:
  /// A `turn` of 0 leaves everything as it is.
  Unwrapper(const OGREnvelope& view, double turn) : view_(view), turn_(turn) {}

  using OGRDefaultGeometryVisitor::visit;
  void visit(OGRLinearRing* ring) override { visit(static_cast<OGRLineString*>(ring)); }
  void visit(OGRLineString* line) override {
    if (turn_ == 0 || line->IsEmpty() != 0) return;
    if (view_.MaxX - view_.MinX < turn_ / 2) close_jumps(*line);
    OGREnvelope own;
    line->getEnvelope(&own);
    const double shift = whole_turns((view_.MinX + view_.MaxX - own.MinX - own.MaxX) / 2);
    for (int i = 0; shift != 0 && i < line->getNumPoints(); ++i)
      line->setPoint(i, line->getX(i) + shift, line->getY(i));
  }

  void close_jumps(OGRLineString& line) const {
    double shift = 0;
    for (int i = 1; i < line.getNumPoints(); ++i) {
      // An edge of exactly one turn goes round the world.
      const double step = line.getX(i) + shift - line.getX(i - 1);
      if (std::abs(step) != turn_) shift -= whole_turns(step);
      line.setPoint(i, line.getX(i) + shift, line.getY(i));
    }
  }

 private:
  double whole_turns(double length) const { return turn_ * std::round(length / turn_); }

  OGREnvelope view_;
  double turn_;
};

}  // namespace damascene::detail::gdal
