// This is Douglas and Peucker's method, with Saalfeld's test: a short cut keeps the map's topology
// if no other corner lies on it or between it and its stretch, and if it is not a line already.
#include "simplify.hpp"

#include <set>
#include <span>

namespace damascene::detail {
namespace {

using Stretch = std::span<const Corner>;

std::int64_t turn(const Corner& a, const Corner& b, const Corner& c) {
  return std::int64_t{b.y - a.y} * (c.x - a.x) - std::int64_t{b.x - a.x} * (c.y - a.y);
}

/// Counts how often a stretch and its short cut wind round a corner.
int winding_number(Stretch stretch, const Corner& corner) {
  int turns = 0;
  for (std::size_t i = 0; i < stretch.size(); ++i) {
    const Corner from = stretch[i], to = stretch[(i + 1) % stretch.size()];
    if ((from.y <= corner.y) != (to.y <= corner.y) &&
        (turn(from, to, corner) > 0) == (from.y < to.y))
      turns += from.y < to.y ? 1 : -1;
  }
  return turns;
}

class Simplifier {
 public:
  /// The lines must not change while this lives.
  Simplifier(const std::vector<BorderLine>& lines, const Shape<2>& size, double tolerance)
      : tolerance_(tolerance),
        squares_across_(size[1] / square_side + 1),
        squares_((size[0] / square_side + 1) * squares_across_) {
    for (const BorderLine& line : lines) {
      const Stretch all = line.corners;
      for (const Corner& corner : all) square_of(corner).push_back(&corner);
      if (all.size() > 2 && all.front() != all.back()) continue;
      claim(all.first(2));
      claim(all.last(2));
    }
  }

  std::vector<Corner> simplified(Stretch line) {
    std::vector<Corner> kept{line.front()};
    for (std::vector<Stretch> open{line}; !open.empty();) {
      const Stretch stretch = open.back(), inner = stretch.subspan(1, stretch.size() - 2);
      open.pop_back();
      const auto error = [&](const Corner& corner) {
        return distance_to_segment(corner, stretch.front(), stretch.back());
      };
      const auto farthest = std::ranges::max_element(inner, {}, error);
      if (inner.empty() || (error(*farthest) <= tolerance_ && is_clear(stretch, error(*farthest)) &&
                            claim(stretch))) {
        for (const Corner& corner : inner) std::erase(square_of(corner), &corner);
        kept.push_back(stretch.back());
      } else {
        open.push_back(stretch.subspan(farthest - inner.begin() + 1));
        open.push_back(stretch.first(farthest - inner.begin() + 2));
      }
    }
    return kept;
  }

 private:
  static constexpr Index square_side = 16;

  std::vector<const Corner*>& square_of(const Corner& corner) {
    return squares_[corner.y / square_side * squares_across_ + corner.x / square_side];
  }

  /// Returns whether the stretch's ends are apart, and not yet joined by a straight line.
  bool claim(Stretch stretch) {
    const Corner a = stretch.front(), b = stretch.back();
    return a != b &&
           straight_lines_.insert(std::minmax({std::pair(a.y, a.x), std::pair(b.y, b.x)})).second;
  }

  bool is_clear(Stretch stretch, double width) const {
    const Corner a = stretch.front(), b = stretch.back();
    const auto is_in_the_way = [&](const Corner* other) {
      const bool is_own =
          !std::less()(other, &stretch.front()) && !std::less()(&stretch.back(), other);
      if (is_own || *other == a || *other == b) return false;
      const double distance = distance_to_segment(*other, a, b);
      return distance < 1e-6 || (distance <= width + 1e-6 && winding_number(stretch, *other) != 0);
    };
    const auto [top, bottom] = std::ranges::minmax(stretch, {}, &Corner::y);
    const auto [left, right] = std::ranges::minmax(stretch, {}, &Corner::x);
    for (Index row = top.y / square_side; row <= bottom.y / square_side; ++row) {
      for (Index column = left.x / square_side; column <= right.x / square_side; ++column) {
        if (std::ranges::any_of(squares_[row * squares_across_ + column], is_in_the_way))
          return false;
      }
    }
    return true;
  }

  double tolerance_;
  Index squares_across_;
  /// The corners that remain are listed by the square that they lie in.
  std::vector<std::vector<const Corner*>> squares_;
  std::set<std::pair<std::pair<int, int>, std::pair<int, int>>> straight_lines_;
};

}  // namespace

void simplify_lines(std::vector<BorderLine>& lines, const Shape<2>& size, double tolerance) {
  Simplifier simplifier(lines, size, tolerance);
  std::vector<BorderLine> result;
  result.reserve(lines.size());
  for (const BorderLine& line : lines)
    result.push_back({line.left, line.right, line.strength, simplifier.simplified(line.corners)});
  lines = std::move(result);
}

}  // namespace damascene::detail
