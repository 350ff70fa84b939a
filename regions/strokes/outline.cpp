#include <damascene/drawing.hpp>

#include "../simplify.hpp"
#include "core/checks.hpp"
#include "core/portable.hpp"
#include "paths.hpp"

namespace damascene {
namespace {

using namespace detail;

constexpr const char* drawing_stage = "drawing";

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

void detail::require_drawable(const std::vector<Stroke>& strokes, const Shape<2>& size) {
  // Strokes may be cropped, but a point that is farther off is a mistake.
  const auto far = static_cast<double>(2 * (size[0] + size[1]) + 10'000);
  for (const Stroke& stroke : strokes) {
    require_range(drawing_stage, "a stroke's ink", stroke.ink, 0, 1);
    for (const auto [y, x] : stroke.points) {
      require_range(drawing_stage, "a stroke's y", y, -far, far);
      require_range(drawing_stage, "a stroke's x", x, -far, far);
    }
  }
}

void draw_outline(const std::vector<Stroke>& strokes, View<float, 2> picture,
                  const DrawingOptions& options) {
  require_host_memory(drawing_stage, "picture", picture.data(), picture.memory());
  require_drawable(strokes, picture.shape());
  const float width = line_width_for(picture.shape(), options);
  const auto for_each_value = [&](const auto& visit) {
    for (Index y = 0; y < picture.shape(0); ++y) {
      for (Index x = 0; x < picture.shape(1); ++x) visit(picture(y, x));
    }
  };
  for_each_value([](float& value) { value = 0; });
  for (const Stroke& stroke : strokes) {
    const std::vector<Point> points = needed_points(stroke.points, 0.03);
    for (std::size_t i = 1; i < points.size(); ++i)
      draw_segment(points[i - 1], points[i], width, stroke.ink, picture);
  }
  if (!options.invert) for_each_value([](float& value) { value = 1 - value; });
}

void draw_outline(View<const float, 2> thin, View<float, 2> picture,
                  const DrawingOptions& options) {
  require_shape(drawing_stage, "picture", picture.shape(), thin.shape());
  draw_outline(trace_strokes(thin, options), picture, options);
}

}  // namespace damascene
