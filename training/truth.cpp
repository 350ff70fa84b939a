#include "truth.hpp"

#include <numeric>
#include <unordered_map>

#include <fmt/format.h>

#include "core/advice.hpp"
#include "core/portable.hpp"
#include "examples.hpp"

namespace damascene::detail {
namespace {

using bsds::labels_differ;
using bsds::Lines;
using bsds::thinned;
using Unknown = View<const std::uint8_t, 2>;

struct ValueCounts {
  std::size_t values;
  double commonest;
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
  return {areas.size(), commonest == INFINITY ? NAN : commonest};
}

Lines foreground_of(View<const double, 2> picture, double ground) {
  Lines marked(picture.shape());
  std::transform(picture.data(), picture.data() + picture.size(), marked.data(),
                 [&](double value) { return labels_differ(value, ground); });
  return marked;
}

/// Takes the rarer of two values as the lines, so they may have any colour on any background.
Lines drawn_lines(const TruthReader& reader, Unknown unknown) {
  const Array<double, 2> picture = reader.picture();
  const ValueCounts census = count_values(picture, unknown);
  if (census.values > 2) {
    reader.origin.fail(fmt::format(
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

/// `Marks` counts the known pixels that differ from their picture's commonest value.
struct Marks {
  double count = 0;
  double beside_others = 0;  ///< This many marked pixels lie next to a different value.
  double beside_ground = 0;
  double skeleton = 0;
  std::size_t most_values = 0;

  void add(View<const double, 2> labels, Unknown unknown) {
    const ValueCounts census = count_values(labels, unknown);
    most_values = std::max(most_values, census.values);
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
        beside_others += has_other ? 1 : 0;
        rim += has_ground ? 1 : 0;
      }
    }
    count += area;
    beside_ground += rim;
    // Thinning a wide area takes long, and it is no line anyway.
    if (rim < 0.1 * area) return;
    const Lines middles = thinned(marked);
    skeleton += std::reduce(middles.data(), middles.data() + middles.size(), 0.0);
  }
};

}  // namespace

TruthKind find_truth_kind(const TrainingImages& set) {
  Marks marks;
  const auto is_picture = [](const TruthReader& reader) { return reader.picture != nullptr; };
  for (const TrainingImage& image : set.images) {
    if (std::ranges::none_of(image.truth, is_picture)) continue;
    // Errors are ignored here, because reading the examples reports all of them at once.
    Problems().record([&] {
      const Array<std::uint8_t, 2> unknown = unknown_pixels(image.read_photo());
      for (const TruthReader& reader : image.truth) {
        if (is_picture(reader)) marks.add(reader.picture(), unknown);
      }
    });
  }
  if (marks.count == 0) return TruthKind::boundaries;
  // Lines of 2, 3 and 7 pixels have 1, 2/3 and 2/7 of their pixels on their rims. Small objects
  // have as many, but a line's skeleton is half as long as its rim.
  const double on_rims = marks.beside_ground / marks.count;
  const bool may_be_lines = on_rims >= 0.25 && marks.skeleton > 0.3 * marks.beside_ground;
  if (marks.most_values > 2 && (may_be_lines || marks.beside_others > 0.75 * marks.count)) {
    set.truth_origin.fail(fmt::format(
        "the pictures have more than two values but hardly any filled areas, as soft or "
        "anti-aliased lines do; save lines in two values, or {}",
        advice::say_labels));
  }
  if (!may_be_lines) return TruthKind::labels;
  if (on_rims > 0.55) return TruthKind::boundaries;
  set.truth_origin.fail(fmt::format("the pictures could hold thick lines or narrow objects; {}",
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
      const Lines lines = kind == TruthKind::labels ? bsds::outlines_of(reader.picture())
                                                    : drawn_lines(reader, unknown);
      erase(lines, unknown);
      truth.push_back({thinned(lines)});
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
