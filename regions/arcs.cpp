#include <span>
#include <tuple>

#include "watershed.hpp"

namespace damascene::detail {
namespace {

/// A `Role` says what part a pixel plays in the watershed lines.
enum Role : std::uint8_t { none, untraced, vertex, traced };

struct Point {
  std::int32_t y;
  std::int32_t x;

  auto operator<=>(const Point&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// An `Arc` is a range of indices into the traced points, with both ends included.
struct Arc {
  std::size_t first;
  std::size_t last;
  std::size_t farthest = 0;  ///< The point with this index lies farthest from the chord.
  double squared_deviation = 0;
  bool is_straight = true;
};

int orientation_of(Point from, Point to) {
  // The slopes tan((k + 1/2) pi / 8) separate the orientations.
  constexpr double slopes[] = {0.19891236737965800, 0.66817863791929892, 1.4966057626654890,
                               5.0273394921258481};
  const double dy = to.y - from.y;
  const double dx = to.x - from.x;
  int steps = 0;
  for (const double slope : slopes) steps += std::abs(dx) > slope * std::abs(dy) ? 1 : 0;
  return (dy * dx < 0 ? orientations - steps : steps) % orientations;
}

void mark_vertices(View<const std::uint8_t, 2> lines, View<std::uint8_t, 2> roles) {
  const Index end = lines.shape(1) - 1;
  for (Index y = 1; y < lines.shape(0) - 1; ++y) {
    const std::uint8_t* above = &lines(y - 1, 0);
    const std::uint8_t* row = &lines(y, 0);
    const std::uint8_t* below = &lines(y + 1, 0);
    std::uint8_t* out = &roles(y, 0);
    for (Index x = 1; x < end; ++x) {
      const auto block = [&](const std::uint8_t* other) {
        return other[x] & ((row[x - 1] & other[x - 1]) | (row[x + 1] & other[x + 1]));
      };
      const int is_junction = above[x] + below[x] + row[x - 1] + row[x + 1] != 2 ? 1 : 0;
      out[x] = static_cast<std::uint8_t>(row[x] +
                                         (row[x] & (is_junction | block(above) | block(below))));
    }
  }
}

class Tracer {
 public:
  Tracer(View<std::uint8_t, 2> roles, View<std::uint8_t, 2> bits) : roles_(roles), bits_(bits) {}

  void orient_arcs_from(Point start) {
    points_.clear();
    arcs_.clear();
    for (const Point next : neighbours(start)) {
      // Two adjacent vertices form an arc too, which is traced from the earlier one.
      if (role(next) == untraced || (role(next) == vertex && start < next))
        add_straight_parts(trace(start, next));
    }
    // Arcs with the same ends would get one orientation, so all but the straightest are split.
    // Such arcs are always traced from the same vertex.
    const auto ends = [&](const Arc& arc) {
      return std::minmax({points_[arc.first], points_[arc.last]});
    };
    std::ranges::sort(arcs_, {}, [&](const Arc& arc) {
      return std::tuple(ends(arc), arc.squared_deviation, arc.first);
    });
    for (std::size_t i = 0; i < arcs_.size(); ++i) {
      const Arc& arc = arcs_[i];
      if (i > 0 && ends(arc) == ends(arcs_[i - 1]) && arc.squared_deviation > 0) {
        orient(arc.first, arc.farthest);
        orient(arc.farthest, arc.last);
      } else {
        orient(arc.first, arc.last);
      }
    }
  }

 private:
  static std::array<Point, 4> neighbours(Point at) {
    return {{{at.y - 1, at.x}, {at.y, at.x - 1}, {at.y, at.x + 1}, {at.y + 1, at.x}}};
  }
  std::uint8_t& role(Point at) const { return roles_.data()[at.y * roles_.stride(0) + at.x]; }

  Arc trace(Point start, Point at) {
    const std::size_t first = points_.size();
    points_.push_back(start);
    while (role(at) == untraced) {
      role(at) = traced;
      // The next point is the sum of the two neighbours on the line, minus the previous point.
      const Point last = points_.back();
      const auto is_line = [&](int dy, int dx) {
        return role({at.y + dy, at.x + dx}) != none ? 1 : 0;
      };
      points_.push_back(at);
      at = {2 * at.y - last.y + is_line(1, 0) - is_line(-1, 0),
            2 * at.x - last.x + is_line(0, 1) - is_line(0, -1)};
    }
    points_.push_back(at);
    return {first, points_.size() - 1};
  }

  Arc measured(Arc arc) const {
    constexpr double least_bulge = 2;
    constexpr double share_of_chord = 0.05;
    const Point origin = points_[arc.first];
    const double chord_y = points_[arc.last].y - origin.y;
    const double chord_x = points_[arc.last].x - origin.x;
    const double chord = chord_y * chord_y + chord_x * chord_x;
    // Squared distances times `scale` are whole numbers, so ties are exact.
    const double scale = larger(chord, 1.0);
    double most = 0;
    for (std::size_t i = arc.first + 1; i < arc.last; ++i) {
      const double y = points_[i].y - origin.y;
      const double x = points_[i].x - origin.x;
      const double along = y * chord_y + x * chord_x;
      const double across = y * chord_x - x * chord_y;
      const double beyond = along - std::clamp(along, 0.0, chord);
      const double distance = chord > 0 ? across * across + beyond * beyond : y * y + x * x;
      arc.is_straight &= chord > 0 && beyond == 0;
      arc.farthest = distance > most ? i : arc.farthest;
      most = larger(most, distance);
    }
    arc.squared_deviation = most / scale;
    arc.is_straight &= arc.squared_deviation <=
                       larger(least_bulge * least_bulge, share_of_chord * share_of_chord * chord);
    return arc;
  }

  void add_straight_parts(const Arc& whole) {
    pending_.assign(1, whole);
    while (!pending_.empty()) {
      const Arc arc = measured(pending_.back());
      pending_.pop_back();
      if (arc.is_straight) {
        arcs_.push_back(arc);
      } else {
        pending_.push_back({arc.farthest, arc.last});
        pending_.push_back({arc.first, arc.farthest});
      }
    }
  }

  void orient(std::size_t first, std::size_t last) {
    const int bit = 1 << orientation_of(points_[first], points_[last]);
    for (const Point point : std::span(&points_[first], last - first + 1))
      bits_(point.y, point.x) |= bit;
  }

  View<std::uint8_t, 2> roles_;
  View<std::uint8_t, 2> bits_;
  std::vector<Point> points_;
  std::vector<Arc> arcs_;
  std::vector<Arc> pending_;
};

}  // namespace

Array<std::uint8_t, 2> orient_arcs(Context& context, View<const std::uint8_t, 2> lines) {
  const auto roles = zeros<std::uint8_t, 2>(host_context(context), lines.shape());
  auto bits = zeros<std::uint8_t, 2>(host_context(context), lines.shape());
  mark_vertices(lines, roles);
  Tracer tracer(roles, bits);
  const auto height = static_cast<std::int32_t>(roles.shape(0));
  const auto width = static_cast<std::int32_t>(roles.shape(1));
  for (std::int32_t y = 0; y < height; ++y) {
    const std::uint8_t* row = &roles(y, 0);
    for (std::int32_t x = 0; x < width; ++x) {
      if (row[x] == vertex) tracer.orient_arcs_from({y, x});
    }
  }
  // The lines that are still untraced are loops without a vertex.
  for (std::int32_t y = height - 1; y >= 0; --y) {
    std::uint8_t* row = &roles(y, 0);
    if (std::memchr(row, untraced, width) == nullptr) continue;
    for (std::int32_t x = width - 1; x >= 0; --x) {
      if (row[x] != untraced) continue;
      row[x] = vertex;
      tracer.orient_arcs_from({y, x});
    }
  }
  return bits;
}

}  // namespace damascene::detail
