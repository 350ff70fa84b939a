#include <damascene/drawing.hpp>

#include <damascene/array.hpp>

#include "core/checks.hpp"
#include "core/portable.hpp"
#include "simplify.hpp"

namespace damascene {
namespace {

using namespace detail;

constexpr const char* drawing_stage = "drawing";
/// A contour's ink grows between these strengths. The models' best thresholds lie between them too.
constexpr float faintest = 0.08F, blackest = 0.45F;

struct Sample {
  float y, x, strength;
};
using Path = std::vector<Sample>;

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

  bool has_free_end(const Path& path) const {
    return std::ranges::any_of(std::array{path.front(), path.back()}, [&](const Sample& end) {
      return std::popcount(links_of(static_cast<Index>(end.y), static_cast<Index>(end.x))) == 1;
    });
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

  Path follow(Index y, Index x) {
    for (Path path;;) {
      path.push_back(
          {static_cast<float>(y) + 0.5F, static_cast<float>(x) + 0.5F, min(thin_(y, x), 1.0F)});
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

/// Takes running means, whose window narrows towards the ends so that these stay in place.
Path smoothed(const Path& path, Index radius) {
  std::vector<std::array<double, 3>> sums(1);
  for (const auto [y, x, strength] : path)
    sums.push_back({sums.back()[0] + y, sums.back()[1] + x, sums.back()[2] + strength});
  Path result;
  for (Index i = 0; i < std::ssize(path); ++i) {
    const Index reach = std::min({radius, i, std::ssize(path) - 1 - i});
    const auto mean = [&](int part) {
      return static_cast<float>((sums[i + reach + 1][part] - sums[i - reach][part]) /
                                static_cast<double>(2 * reach + 1));
    };
    result.push_back({mean(0), mean(1), mean(2)});
  }
  return result;
}

float ink_of(float strength) {
  return clamp_to_unit((strength - faintest) / (blackest - faintest));
}

/// Keeps the points without which the line would move visibly.
std::vector<Point> needed_points(std::span<const Sample> path) {
  constexpr double tolerance = 0.15;
  constexpr std::size_t longest_step = 64;
  std::vector<Point> points{{path[0].y, path[0].x}};
  for (std::size_t first = 0, last = 1; last < path.size(); ++last) {
    const auto strays = [&](const Sample& sample) {
      return distance_to_segment(sample, path[first], path[last + 1]) > tolerance;
    };
    if (last + 1 < path.size() && last - first < longest_step &&
        std::none_of(&path[first + 1], &path[last + 1], strays))
      continue;
    points.push_back({path[last].y, path[last].x});
    first = last;
  }
  return points;
}

void add_strokes(const Path& path, std::vector<Stroke>& strokes) {
  constexpr float max_change = 0.25F;
  for (std::size_t first = 0, last = 0; first + 1 < path.size(); first = last) {
    float sum = path[first].strength;
    do {
      sum += path[++last].strength;
    } while (last + 1 < path.size() &&
             std::abs(ink_of(path[last].strength) - ink_of(path[first].strength)) < max_change);
    const std::size_t count = last - first + 1;
    const float strength = sum / static_cast<float>(count);
    if (strength > faintest)
      strokes.push_back({needed_points({&path[first], count}), strength, ink_of(strength)});
  }
}

void draw_segment(const Point& from, const Point& to, float width, float ink, View<float, 2> inks) {
  const float reach = (width + 1) / 2;
  const auto range = [&](float a, float b, int axis) {
    return std::pair(max(static_cast<Index>(min(a, b) - reach), 0),
                     min(static_cast<Index>(max(a, b) + reach) + 1, inks.shape(axis)));
  };
  const auto [top, bottom] = range(from.y, to.y, 0);
  const float rise = std::abs(to.y - from.y) > 1e-3F ? to.y - from.y : 1e-3F;
  const auto x_at = [&](float y) {
    return std::lerp(from.x, to.x, clamp_to_unit((y - from.y) / rise));
  };
  for (Index y = top; y < bottom; ++y) {
    const float middle = static_cast<float>(y) + 0.5F;
    const auto [left, right] = range(x_at(middle - reach), x_at(middle + reach), 1);
    for (Index x = left; x < right; ++x) {
      const Point centre{middle, static_cast<float>(x) + 0.5F};
      const float cover =
          clamp_to_unit(reach - static_cast<float>(distance_to_segment(centre, from, to)));
      inks(y, x) = max(inks(y, x), ink * cover);
    }
  }
}

}  // namespace

float detail::line_width_for(const Shape<2>& size, const DrawingOptions& options) {
  require_range(drawing_stage, "line_width", options.line_width, 0, 1000);
  if (options.line_width > 0) return options.line_width;
  return max(std::round(std::sqrt(static_cast<float>(size[0] * size[1])) / 60) / 10, 1.5F);
}

std::vector<Stroke> trace_strokes(View<const float, 2> thin, const DrawingOptions& options) {
  require_host_memory(drawing_stage, "thin", thin.data(), thin.memory());
  const Index radius = max<Index>(std::lround(line_width_for(thin.shape(), options)), 2);
  std::vector<Stroke> strokes;
  Skeleton skeleton(thin);
  skeleton.for_each_path([&](const Path& path) {
    // A dash or a spur that is hardly longer than it is wide would look like dirt.
    if (std::ssize(path) > 3 * radius || !skeleton.has_free_end(path))
      add_strokes(smoothed(smoothed(path, radius), radius / 2), strokes);
  });
  return strokes;
}

void draw_outline(View<const float, 2> thin, View<float, 2> picture,
                  const DrawingOptions& options) {
  require_host_view(drawing_stage, "picture", picture, thin.shape());
  const std::vector<Stroke> strokes = trace_strokes(thin, options);
  const float width = line_width_for(thin.shape(), options);
  const auto for_each_value = [&](const auto& visit) {
    for (Index y = 0; y < picture.shape(0); ++y) {
      for (Index x = 0; x < picture.shape(1); ++x) visit(picture(y, x));
    }
  };
  for_each_value([](float& value) { value = 0; });
  for (const Stroke& stroke : strokes) {
    for (std::size_t i = 1; i < stroke.points.size(); ++i)
      draw_segment(stroke.points[i - 1], stroke.points[i], width, stroke.ink, picture);
  }
  if (!options.invert) for_each_value([](float& value) { value = 1 - value; });
}

}  // namespace damascene
