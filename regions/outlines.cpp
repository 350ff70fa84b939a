#include <damascene/outlines.hpp>

#include "core/checks.hpp"
#include "core/disjoint_sets.hpp"
#include "core/portable.hpp"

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

}  // namespace

std::vector<Polygon> trace_polygons(View<const std::int32_t, 2> labels) {
  require_host_memory("regions", "labels", labels.data(), labels.memory());
  require_range("regions", "the number of pixels", static_cast<double>(labels.size()), 1,
                INT32_MAX);
  const std::vector<std::int32_t> numbers = number_pieces(labels);
  const View<const std::int32_t, 2> pieces(numbers.data(), labels.shape());
  std::vector<bool> passed(labels.size());
  std::vector<Polygon> polygons;
  for (std::int32_t y = 0; y < labels.shape(0); ++y) {
    for (std::int32_t x = 0; x < labels.shape(1); ++x) {
      if (pieces(y, x) == piece_at(pieces, y - 1, x) || passed[y * labels.shape(1) + x]) continue;
      if (pieces(y, x) == std::ssize(polygons)) polygons.push_back({labels(y, x)});
      polygons[pieces(y, x)].rings.push_back(trace_ring(pieces, {y, x}, passed));
    }
  }
  std::erase_if(polygons, [](const Polygon& polygon) { return polygon.label == 0; });
  return polygons;
}

}  // namespace damascene
