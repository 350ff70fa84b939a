// Corners go one at a time, the least missed first. Cutting one off changes nothing about the map's
// topology if its triangle holds no other corner, and if its short cut is not a line already.
#include "simplify.hpp"

#include <queue>
#include <set>
#include <span>

#include "core/portable.hpp"

namespace damascene::detail {
namespace {

std::int64_t turn(const Corner& a, const Corner& b, const Corner& c) {
  return std::int64_t{b.y - a.y} * (c.x - a.x) - std::int64_t{b.x - a.x} * (c.y - a.y);
}

class Simplifier {
 public:
  Simplifier(const std::vector<BorderLine>& lines, const Shape<2>& size)
      : squares_across_(size[1] / square_side + 1),
        squares_((size[0] / square_side + 1) * squares_across_) {
    for (const BorderLine& line : lines) {
      for (const Corner& corner : line.corners) squares_[square_of(corner)].push_back(corner);
      if (line.corners.size() == 2)
        straight_lines_.insert(key_of(line.corners[0], line.corners[1]));
    }
  }

  /// A `Chain` links the corners that remain of a line, by their places in it.
  struct Chain {
    explicit Chain(const std::vector<Corner>& all) : corners(all), left(std::ssize(all)) {
      for (Index i = 0; i < left; ++i) links.push_back({i - 1, i + 1});
    }
    struct Links {
      Index before, after;  ///< Both are -1 once the corner is removed.
    };
    bool is_inner(Index i) const {
      return links[i].before >= 0 && links[i].after < std::ssize(links);
    }

    std::span<const Corner> corners;
    std::vector<Links> links;
    Index left;
  };

  /// Returns whether another corner stood in the way of one that could go.
  bool shorten(Chain& chain, double tolerance) {
    // Among equal errors the shortest cut comes first, or a long diagonal would take quadratic
    // time.
    using Cut = std::tuple<double, Index, Index>;
    std::priority_queue<Cut, std::vector<Cut>, std::greater<>> cuts;
    const auto span_of = [&](Index i) { return chain.links[i].after - chain.links[i].before; };
    const auto offer = [&](Index i) {
      if (!chain.is_inner(i)) return;
      const auto [before, after] = chain.links[i];
      double error = 0;
      for (Index between = before + 1; between < after; ++between)
        error = larger(error, distance_to_segment(chain.corners[between], chain.corners[before],
                                                  chain.corners[after]));
      if (error <= tolerance) cuts.emplace(error, span_of(i), i);
    };
    for (Index i = 0; i < std::ssize(chain.links); ++i) offer(i);
    const Index fewest = chain.corners.front() == chain.corners.back() ? 4 : 2;
    bool was_blocked = false;
    while (!cuts.empty() && chain.left > fewest) {
      const auto [error, span, i] = cuts.top();
      cuts.pop();
      if (span != span_of(i)) continue;
      const auto [before, after] = chain.links[i];
      const Corner a = chain.corners[before], b = chain.corners[i], c = chain.corners[after];
      if (holds_another_corner(a, b, c) ||
          (chain.left == 3 && !straight_lines_.insert(key_of(a, c)).second)) {
        was_blocked = true;
        continue;
      }
      std::erase(squares_[square_of(b)], b);
      chain.links[before].after = after;
      chain.links[after].before = before;
      chain.links[i] = {-1, -1};
      --chain.left;
      offer(before);
      offer(after);
    }
    return was_blocked;
  }

 private:
  static constexpr Index square_side = 16;
  using Key = std::pair<std::pair<int, int>, std::pair<int, int>>;

  static Key key_of(const Corner& a, const Corner& b) {
    return std::minmax({std::pair(a.y, a.x), std::pair(b.y, b.x)});
  }
  Index square_of(const Corner& corner) const {
    return corner.y / square_side * squares_across_ + corner.x / square_side;
  }

  bool holds_another_corner(const Corner& a, const Corner& b, const Corner& c) const {
    if (turn(a, b, c) == 0) return false;
    const auto [top, bottom] = std::minmax({a.y, b.y, c.y});
    const auto [left, right] = std::minmax({a.x, b.x, c.x});
    const auto is_inside = [&](const Corner& other) {
      const auto [least, most] =
          std::minmax({turn(a, b, other), turn(b, c, other), turn(c, a, other)});
      return (least >= 0 || most <= 0) && other != a && other != b && other != c;
    };
    for (Index row = top / square_side; row <= bottom / square_side; ++row) {
      for (Index column = left / square_side; column <= right / square_side; ++column) {
        if (std::ranges::any_of(squares_[row * squares_across_ + column], is_inside)) return true;
      }
    }
    return false;
  }

  Index squares_across_;
  std::vector<std::vector<Corner>> squares_;
  std::set<Key> straight_lines_;
};

}  // namespace

void simplify_lines(std::vector<BorderLine>& lines, const Shape<2>& size, double tolerance) {
  Simplifier simplifier(lines, size);
  std::vector<Simplifier::Chain> chains;
  chains.reserve(lines.size());
  std::vector<std::size_t> blocked;
  for (const BorderLine& line : lines) {
    if (simplifier.shorten(chains.emplace_back(line.corners), tolerance))
      blocked.push_back(chains.size() - 1);
  }
  // The corner that stood in the way has often gone by now.
  for (const std::size_t line : blocked) simplifier.shorten(chains[line], tolerance);
  for (std::size_t line = 0; line < lines.size(); ++line) {
    std::vector<Corner> kept;
    for (Index i = 0; i < std::ssize(chains[line].links); i = chains[line].links[i].after)
      kept.push_back(lines[line].corners[i]);
    lines[line].corners = std::move(kept);
  }
}

}  // namespace damascene::detail
