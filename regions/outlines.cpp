#include <damascene/outlines.hpp>

#include "core/checks.hpp"
#include "core/disjoint_sets.hpp"
#include "core/portable.hpp"
#include "crack_heights.hpp"
#include "simplify.hpp"

namespace damascene {
namespace {

using namespace detail;

std::vector<std::int32_t> number_pieces(View<const std::int32_t, 2> labels) {
  const auto width = static_cast<std::int32_t>(labels.shape(1));
  DisjointSets sets(labels.size());
  for (std::int32_t y = 0, pixel = 0; y < labels.shape(0); ++y) {
    for (std::int32_t x = 0; x < width; ++x, ++pixel) {
      if (x > 0 && labels(y, x) == labels(y, x - 1)) sets.join(pixel, pixel - 1);
      if (y > 0 && labels(y, x) == labels(y - 1, x)) sets.join(pixel, pixel - width);
    }
  }
  return sets.numbered();
}

std::int32_t piece_at(View<const std::int32_t, 2> pieces, Index y, Index x) {
  return within(y, pieces.shape(0)) && within(x, pieces.shape(1)) ? pieces(y, x) : -1;
}

/// Follows a ring from a pixel's top side, with the pixel's piece on the right,
/// and marks the top sides that it passes.
std::vector<Corner> trace_ring(View<const std::int32_t, 2> pieces, Corner start,
                               std::vector<bool>& passed) {
  // The headings are east, south, west and north. For each,
  // `ahead` leads from a corner to the pixel ahead on the right.
  constexpr Corner steps[] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
  constexpr Corner ahead[] = {{0, 0}, {0, -1}, {-1, -1}, {-1, 0}};
  const std::int32_t piece = pieces(start.y, start.x);
  std::vector<Corner> ring;
  Corner at = start;
  int heading = 0;
  do {
    if (heading == 0) passed[at.y * pieces.shape(1) + at.x] = true;
    at = {at.y + steps[heading].y, at.x + steps[heading].x};
    const auto turned = [&](int right_turns) {
      const Corner offset = ahead[(heading + right_turns) % 4];
      return piece_at(pieces, at.y + offset.y, at.x + offset.x);
    };
    // Where the piece meets itself at a corner, turning left keeps the two rings apart.
    const int right_turns = turned(3) == piece ? 3 : turned(0) == piece ? 0 : 1;
    if (right_turns != 0 || turned(3) != turned(2)) ring.push_back(at);
    heading = (heading + right_turns) % 4;
  } while (at != start || heading != 0);
  ring.push_back(ring.front());
  return ring;
}

/// Returns the pixel on the left of the side that leads from one corner towards another.
Corner pixel_on_left(const Corner& from, const Corner& to) {
  const bool is_above = to.x > from.x || to.y < from.y, is_before = to.x < from.x || to.y < from.y;
  return {from.y - (is_above ? 1 : 0), from.x - (is_before ? 1 : 0)};
}

/// A `Partition` has the polygons of all pieces of a label map, the masked ones too.
class Partition {
 public:
  explicit Partition(View<const std::int32_t, 2> labels) {
    require_host_memory("regions", "labels", labels.data(), labels.memory());
    require_range("regions", "the number of pixels", static_cast<double>(labels.size()), 1,
                  INT32_MAX);
    numbers_ = number_pieces(labels);
    pieces_ = {numbers_.data(), labels.shape()};
    std::vector<bool> passed(labels.size());
    for (std::int32_t y = 0; y < labels.shape(0); ++y) {
      for (std::int32_t x = 0; x < labels.shape(1); ++x) {
        if (pieces_(y, x) == piece_at(pieces_, y - 1, x) || passed[y * labels.shape(1) + x])
          continue;
        if (pieces_(y, x) == std::ssize(polygons_)) polygons_.push_back({labels(y, x)});
        polygons_[pieces_(y, x)].rings.push_back(trace_ring(pieces_, {y, x}, passed));
      }
    }
  }

  /// Returns each line between two pieces once, and those along the image's border.
  std::vector<BorderLine> lines() const {
    std::vector<BorderLine> all;
    for (std::int32_t piece = 0; piece < std::ssize(polygons_); ++piece) {
      for (const std::vector<Corner>& ring : polygons_[piece].rings) add_lines(piece, ring, all);
    }
    return all;
  }

  void keep_corners_of(const std::vector<BorderLine>& lines) {
    const Index pitch = pieces_.shape(1) + 1;
    std::vector<bool> is_kept((pieces_.shape(0) + 1) * pitch);
    for (const BorderLine& line : lines) {
      for (const auto [y, x] : line.corners) is_kept[y * pitch + x] = true;
    }
    for (Polygon& polygon : polygons_) {
      for (std::vector<Corner>& ring : polygon.rings) {
        ring.pop_back();
        std::erase_if(ring,
                      [&](const Corner& corner) { return !is_kept[corner.y * pitch + corner.x]; });
        ring.push_back(ring.front());
      }
    }
  }

  std::vector<Polygon> regions() && {
    std::erase_if(polygons_, [](const Polygon& polygon) { return polygon.label == 0; });
    return std::move(polygons_);
  }

 private:
  /// Three or four lines meet at a junction. The image's corners count too, so that they stay.
  bool is_junction(const Corner& corner) const {
    const auto [y, x] = corner;
    const std::int32_t around[] = {piece_at(pieces_, y - 1, x - 1), piece_at(pieces_, y - 1, x),
                                   piece_at(pieces_, y, x), piece_at(pieces_, y, x - 1)};
    int lines = 0;
    for (int i = 0; i < 4; ++i) lines += around[i] != around[(i + 1) % 4] ? 1 : 0;
    return lines > 2 || std::ranges::count(around, -1) == 3;
  }

  void add_lines(std::int32_t piece, const std::vector<Corner>& ring,
                 std::vector<BorderLine>& all) const {
    const Index count = std::ssize(ring) - 1;
    Index start = 0;
    while (start < count && !is_junction(ring[start])) ++start;
    std::vector<Corner> corners{ring[start]};
    for (Index step = 1; step <= count; ++step) {
      const Corner corner = corners.emplace_back(ring[(start + step) % count]);
      if (step < count && !is_junction(corner)) continue;
      const Corner left = pixel_on_left(corners[0], corners[1]);
      if (const std::int32_t other = piece_at(pieces_, left.y, left.x); other < piece)
        all.push_back({other < 0 ? 0 : polygons_[other].label, polygons_[piece].label, 0, corners});
      corners = {corner};
    }
  }

  std::vector<std::int32_t> numbers_;
  View<const std::int32_t, 2> pieces_;
  std::vector<Polygon> polygons_;
};

float mean_height(const std::vector<Corner>& corners, const CrackHeights& height_at) {
  double sum = 0, length = 0;
  for (std::size_t i = 1; i < corners.size(); ++i) {
    const auto [top, bottom] = std::minmax(corners[i - 1].y, corners[i].y);
    const auto [left, right] = std::minmax(corners[i - 1].x, corners[i].x);
    for (Index y = top; y < bottom; ++y) sum += height_at(y, left, false);
    for (Index x = left; x < right; ++x) sum += height_at(top, x, true);
    length += bottom - top + right - left;
  }
  return static_cast<float>(sum / length);
}

void simplify(std::vector<BorderLine>& lines, const Shape<2>& size, double tolerance) {
  require_range("regions", "the tolerance", tolerance, 0, 1e6);
  if (tolerance > 0) simplify_lines(lines, size, tolerance);
}

}  // namespace

std::vector<Polygon> trace_polygons(View<const std::int32_t, 2> labels, double tolerance) {
  Partition partition(labels);
  if (tolerance != 0) {
    std::vector<BorderLine> lines = partition.lines();
    simplify(lines, labels.shape(), tolerance);
    partition.keep_corners_of(lines);
  }
  return std::move(partition).regions();
}

std::vector<BorderLine> trace_borders(View<const std::int32_t, 2> labels,
                                      const Hierarchy& hierarchy, double tolerance) {
  std::vector<BorderLine> lines = Partition(labels).lines();
  const auto is_border = [](const BorderLine& line) { return line.left == 0 || line.right == 0; };
  const CrackHeights height_at(hierarchy, labels.shape());
  for (BorderLine& line : lines)
    line.strength = is_border(line) ? 0 : mean_height(line.corners, height_at);
  simplify(lines, labels.shape(), tolerance);
  std::erase_if(lines, is_border);
  return lines;
}

}  // namespace damascene
