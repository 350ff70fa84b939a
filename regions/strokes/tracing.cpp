#include <damascene/array.hpp>

#include "core/portable.hpp"
#include "paths.hpp"

namespace damascene::detail {
namespace {

using Piece = std::vector<Sample>;

/// A `Skeleton` links each contour pixel to its neighbours, and gives the links up as paths.
class Skeleton {
 public:
  explicit Skeleton(View<const float, 2> thin) : thin_(thin), used_(thin.shape()) {}

  /// Calls `visit(path)` for each path between two ends or junctions, and for each loop.
  template <class Visit>
  void for_each_path(const Visit& visit) {
    for (const bool takes_loops : {false, true}) {
      for (Index y = 0; y < thin_.shape(0); ++y) {
        for (Index x = 0; x < thin_.shape(1); ++x) {
          if (!has(y, x) || (std::popcount(links_of(y, x)) == 2) != takes_loops) continue;
          while ((links_of(y, x) & ~used_(y, x)) != 0) visit(follow(y, x));
        }
      }
    }
  }

  bool is_free_end(const Point& end) const {
    return std::popcount(links_of(static_cast<Index>(end.y), static_cast<Index>(end.x))) == 1;
  }

 private:
  static constexpr int down[] = {0, 1, 1, 1, 0, -1, -1, -1}, right[] = {1, 1, 0, -1, -1, -1, 0, 1};

  bool has(Index y, Index x) const {
    return within(y, thin_.shape(0)) && within(x, thin_.shape(1)) && thin_(y, x) > faintest / 2;
  }
  /// A diagonal counts only where no way leads round its corner.
  unsigned links_of(Index y, Index x) const {
    unsigned links = 0;
    for (int way = 0; way < 8; ++way) {
      if (has(y + down[way], x + right[way]) &&
          (way % 2 == 0 || !(has(y + down[way], x) || has(y, x + right[way]))))
        links |= 1U << way;
    }
    return links;
  }

  Piece follow(Index y, Index x) {
    for (Piece path;;) {
      path.push_back(
          {{static_cast<float>(y) + 0.5F, static_cast<float>(x) + 0.5F}, min(thin_(y, x), 1.0F)});
      const unsigned links = links_of(y, x), open = links & ~used_(y, x);
      if (open == 0 || (path.size() > 1 && std::popcount(links) != 2)) return path;
      const int way = std::countr_zero(open);
      used_(y, x) |= 1U << way;
      y += down[way];
      x += right[way];
      used_(y, x) |= 1U << (way + 4) % 8;
    }
  }

  View<const float, 2> thin_;
  Array<std::uint8_t, 2> used_;
};

/// Piece i has the ends 2i and 2i + 1.
struct End {
  Point at, heading;
};

std::vector<End> ends_of(const std::vector<Piece>& pieces, Index radius) {
  std::vector<End> ends;
  for (const Piece& piece : pieces) {
    const Index last = std::ssize(piece) - 1, reach = min(4 * radius, last);
    // A junction bends the last pixels of its lines.
    const Index skipped = reach / 4;
    ends.push_back({piece[0], unit(piece[skipped] - piece[reach])});
    ends.push_back({piece[last], unit(piece[last - skipped] - piece[last - reach])});
  }
  return ends;
}

/// Calls `visit(a, b)` for each two ends that lie within `gap` of each other, in both orders.
template <class Visit>
void for_each_near_pair(const std::vector<End>& ends, float gap, const Visit& visit) {
  using Key = std::tuple<int, float, Index>;
  std::vector<Key> keys;
  keys.reserve(ends.size());
  for (Index end = 0; end < std::ssize(ends); ++end)
    keys.emplace_back(static_cast<int>(ends[end].at.y / gap), ends[end].at.x, end);
  std::ranges::sort(keys);
  for (const auto& [own_band, x, end] : keys) {
    for (int band = own_band - 1; band <= own_band + 1; ++band) {
      const Key last{band, x + gap, std::ssize(ends)};
      for (auto key = std::ranges::lower_bound(keys, Key{band, x - gap, 0});
           key != keys.end() && *key < last; ++key) {
        const Index other = std::get<2>(*key);
        if (other != end && length_of(ends[other].at - ends[end].at) <= gap) visit(end, other);
      }
    }
  }
}

/// Returns the end that each end leads on to, or -1. The straightest ways are taken first.
std::vector<Index> pair_ends(const std::vector<Piece>& pieces, Index radius) {
  const std::vector<End> ends = ends_of(pieces, radius);
  const float gap = 2.5F * static_cast<float>(radius);
  std::vector<int> neighbours(ends.size());
  for_each_near_pair(ends, gap / 2, [&](Index end, Index /*other*/) { ++neighbours[end]; });
  std::vector<std::tuple<float, Index, Index>> ways;
  for_each_near_pair(ends, gap, [&](Index a, Index b) {
    if (a > b || (a / 2 == b / 2 && std::ssize(pieces[a / 2]) < 4 * radius)) return;
    const Point step = ends[b].at - ends[a].at, first = ends[a].heading;
    const Point second = Point{} - ends[b].heading;
    const float distance = length_of(step);
    float straightness = dot(first, second);
    if (distance > 1.5F)
      straightness = std::min({straightness, dot(first, unit(step)), dot(second, unit(step))});
    // Two ends that meet nothing else are a corner, however sharp.
    const bool is_corner = distance <= gap / 2 && neighbours[a] == 1 && neighbours[b] == 1;
    if (straightness > 0.5F || is_corner)
      ways.emplace_back(0.2F * distance / gap - straightness, a, b);
  });
  std::ranges::sort(ways);
  std::vector<Index> partners(ends.size(), -1);
  for (const auto& [cost, a, b] : ways) {
    if (partners[a] >= 0 || partners[b] >= 0) continue;
    partners[a] = b;
    partners[b] = a;
  }
  return partners;
}

}  // namespace

std::vector<Path> trace_paths(View<const float, 2> thin, Index radius) {
  std::vector<Piece> pieces;
  Skeleton skeleton(thin);
  skeleton.for_each_path([&](Piece piece) {
    // A tiny piece between two junctions has no heading, so the lines around it meet across it.
    const bool is_spur = skeleton.is_free_end(piece.front()) != skeleton.is_free_end(piece.back());
    if (std::ssize(piece) > (is_spur ? 3 * radius : radius + 1)) pieces.push_back(std::move(piece));
  });
  const std::vector<Index> partners = pair_ends(pieces, radius);
  std::vector<Path> paths;
  for (const bool is_closed : {false, true}) {
    for (Index first = 0; first < std::ssize(partners); ++first) {
      if (pieces[first / 2].empty() || (partners[first] >= 0) != is_closed) continue;
      Path& path = paths.emplace_back(Path{.is_closed = is_closed});
      for (Index end = first; end >= 0 && !pieces[end / 2].empty(); end = partners[end ^ 1]) {
        Piece piece = std::exchange(pieces[end / 2], {});
        if (end % 2 == 1) std::ranges::reverse(piece);
        path.samples.insert(path.samples.end(), piece.begin(), piece.end());
      }
    }
  }
  return paths;
}

}  // namespace damascene::detail
