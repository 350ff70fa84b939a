#include "diagnostics.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "text/hints.hpp"

namespace damascene::bsds {
namespace {

template <class T, class Test>
double fraction_where(const View<T, 2>& map, const Test& test) {
  Index count = 0;
  for (Index y = 0; y < map.shape(0); ++y) {
    for (Index x = 0; x < map.shape(1); ++x) count += test(y, x) ? 1 : 0;
  }
  return static_cast<double>(count) / static_cast<double>(map.size());
}

double peak_of(View<const double, 2> map) {
  double peak = 0;
  for (Index y = 0; y < map.shape(0); ++y) {
    for (Index x = 0; x < map.shape(1); ++x) peak = std::max(peak, map(y, x));
  }
  return peak;
}

}  // namespace

// Lines one pixel wide have hardly any full 2x2 blocks, and those two pixels wide have one for
// every two pixels.
bool has_thick_lines(View<const double, 2> map) {
  const double level = peak_of(map) / 4;
  const auto set = [&](Index y, Index x) { return map(y, x) >= level; };
  const double in_blocks = fraction_where(map, [&](Index y, Index x) {
    return y > 0 && x > 0 && set(y, x) && set(y - 1, x) && set(y, x - 1) && set(y - 1, x - 1);
  });
  return level > 0 && in_blocks > 0.3 * fraction_where(map, set);
}

std::string diagnose(const Annotation& annotation) {
  const std::span flags = elements_of(annotation.boundaries);
  const Index marked = std::ranges::count(flags, 1);
  if (2 * marked > std::ssize(flags)) return "have ground truth that is mostly boundary";
  return marked == 0 ? "have ground truth without any boundary" : "";
}

std::string diagnose(View<const double, 2> map, double lowest_threshold,
                     const ScoreOptions& options) {
  if (fraction_where(map, [&](Index y, Index x) { return map(y, x) > 0.5; }) > 0.5) {
    return options.invert ? fmt::format("look inverted, and {} is given: drop it",
                                        detail::text_of(detail::Hint::invert_option))
                          : fmt::format("look inverted, dark on white: score them with {}",
                                        detail::text_of(detail::Hint::invert_option));
  }
  const double level_fraction = fraction_where(map, [&](Index y, Index x) {
    return y > 0 && x > 0 && map(y, x) > 0 && map(y, x) == map(y - 1, x) &&
           map(y, x) == map(y, x - 1);
  });
  if (level_fraction > 0.5)
    return fmt::format("are mostly level areas, not boundaries: {}",
                       detail::text_of(detail::Hint::say_predicted_labels));

  const double peak = peak_of(map);
  return peak > 0 && peak < lowest_threshold
             ? "have no value above the lowest threshold: scale them to their format's whole range"
             : "";
}

std::string diagnose(const std::vector<CurvePoint>& curve) {
  const auto best = std::ranges::max_element(curve, {}, &CurvePoint::f);
  if (best->f == 0) return "";
  const auto is_best_or_empty = [&](const CurvePoint& point) {
    return point.f == 0 || (point.recall == best->recall && point.precision == best->precision);
  };
  if (std::ranges::all_of(curve, is_best_or_empty))
    return "the predictions have one level, and one point makes no curve: AP and R50 mean nothing";
  const bool at_first = best == curve.begin() && best->f > best[1].f;
  if (curve.size() < 3 || !(at_first || best == curve.end() - 1)) return "";
  return fmt::format(
      "the best threshold is the {}, so a better one may lie beyond it: spread the strengths over "
      "their whole range",
      at_first ? "first" : "last");
}

}  // namespace damascene::bsds
