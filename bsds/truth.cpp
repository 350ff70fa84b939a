#include "bsds/truth.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include <fmt/format.h>

#include "core/advice.hpp"
#include "core/portable.hpp"

namespace damascene::detail {
namespace {

using bsds::labels_differ;
using bsds::Lines;
using bsds::thinned;

struct ValueCounts {
  std::size_t values;
  double commonest;
  /// Rescaled or merged drawings often have lines of 254 and 255, which count as one value.
  bool is_two_valued = true;
};

ValueCounts count_values(View<const double, 2> labels, Unknown unknown) {
  const bool all_known = unknown.shape() != labels.shape();
  std::unordered_map<double, Index> areas;
  for (Index pixel = 0; pixel < labels.size(); ++pixel) {
    const double label = labels.data()[pixel];
    if (all_known || unknown.data()[pixel] == 0) ++areas[std::isnan(label) ? INFINITY : label];
  }
  if (areas.empty()) return {0, 0};
  const double commonest =
      std::ranges::max_element(areas, {}, [](auto area) { return area.second; })->first;
  const auto offset = [&](auto area) {
    return area.first == commonest ? 0 : std::abs(area.first - commonest);
  };
  const double farthest = std::ranges::max_element(areas, {}, offset)->first;
  const bool marks_are_alike =
      std::isfinite(farthest - commonest) && std::ranges::all_of(areas, [&](auto area) {
        return area.first == commonest || is_full_mark(area.first, farthest, commonest);
      });
  return {areas.size(), commonest == INFINITY ? NAN : commonest,
          areas.size() <= 2 || marks_are_alike};
}

Lines foreground_of(View<const double, 2> picture, double ground) {
  Lines marked(picture.shape());
  std::transform(picture.data(), picture.data() + picture.size(), marked.data(),
                 [&](double value) { return labels_differ(value, ground); });
  return marked;
}

/// Takes the rarer of two values as the lines, so they may have any colour on any background.
Lines drawn_lines(const Origin& origin, View<const double, 2> picture, Unknown unknown) {
  const ValueCounts census = count_values(picture, unknown);
  if (!census.is_two_valued) {
    origin.fail(fmt::format(
        "lines as ground truth must be two-valued, but the picture has {} values", census.values));
  }
  return foreground_of(picture, census.commonest);
}

void erase(const Lines& lines, Unknown unknown) {
  if (unknown.shape() != lines.shape()) return;
  std::transform(
      lines.data(), lines.data() + lines.size(), unknown.data(), lines.data(),
      [](std::uint8_t line, std::uint8_t is_unknown) { return line != 0 && is_unknown == 0; });
}

}  // namespace

void TruthCensus::add(View<const double, 2> labels, Unknown unknown) {
  const ValueCounts census = count_values(labels, unknown);
  has_many_values_ |= !census.is_two_valued;
  const Lines marked = foreground_of(labels, census.commonest);
  erase(marked, unknown);
  const auto [height, width] = labels.shape();
  double area = 0, rim = 0;
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      if (marked(y, x) == 0) continue;
      bool has_other = false, has_ground = false;
      for (const auto& [dy, dx] : {std::pair(-1, 0), {1, 0}, {0, -1}, {0, 1}}) {
        const double near = labels(mirror(y + dy, height), mirror(x + dx, width));
        has_other |= labels_differ(near, labels(y, x));
        has_ground |= !labels_differ(near, census.commonest);
      }
      area += 1;
      beside_others_ += has_other ? 1 : 0;
      rim += has_ground ? 1 : 0;
    }
  }
  marked_ += area;
  beside_ground_ += rim;
  // Thinning a wide area takes long, and it is no line anyway.
  if (rim < 0.1 * area) return;
  const Lines middles = thinned(marked);
  skeleton_ += std::reduce(middles.data(), middles.data() + middles.size(), 0.0);
}

TruthKind TruthCensus::kind(const Origin& origin) const {
  if (marked_ == 0) return TruthKind::boundaries;
  // Lines of 2, 3 and 7 pixels have 1, 2/3 and 2/7 of their pixels on their rims. Small objects
  // have as many, but a line's skeleton is half as long as its rim.
  const double on_rims = beside_ground_ / marked_;
  const bool may_be_lines = on_rims >= 0.25 && skeleton_ > 0.3 * beside_ground_;
  if (has_many_values_ && (may_be_lines || beside_others_ > 0.75 * marked_)) {
    origin.fail(fmt::format(
        "the pictures have more than two values but hardly any filled areas, as soft or "
        "anti-aliased lines do; save lines in two values, or {}",
        advice::say_labels));
  }
  if (!may_be_lines) return TruthKind::labels;
  if (on_rims > 0.55) return TruthKind::boundaries;
  origin.fail(fmt::format("the pictures could hold thick lines or narrow objects; {}",
                          advice::say_which_truth));
}

bsds::GroundTruth read_truth(const std::vector<TruthReader>& readers, TruthKind kind,
                             Unknown unknown) {
  bsds::GroundTruth truth;
  for (const TruthReader& reader : readers) {
    if (reader.annotations) {
      for (bsds::Annotation& annotation : reader.annotations()) {
        erase(annotation.boundaries, unknown);
        truth.push_back(std::move(annotation));
      }
    } else {
      Array<double, 2> picture = reader.picture();
      const Lines lines = kind == TruthKind::labels ? bsds::outlines_of(picture)
                                                    : drawn_lines(reader.origin, picture, unknown);
      erase(lines, unknown);
      truth.push_back({thinned(lines)});
      if (kind == TruthKind::labels && unknown.empty())
        bsds::add_regions(reader.origin, bsds::without_nan(std::move(picture)), truth.back());
    }
    const Shape<2> first = truth.front().boundaries.shape();
    const Shape<2> last = truth.back().boundaries.shape();
    if (last != first) {
      reader.origin.fail(fmt::format("it is {}x{}, but {} is {}x{}", last[1], last[0],
                                     readers.front().origin.name, first[1], first[0]));
    }
  }
  return truth;
}

}  // namespace damascene::detail
