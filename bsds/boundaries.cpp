#include "boundaries.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/interruption.hpp"
#include "core/portable.hpp"
#include "guo_hall.hpp"
#include "matcher.hpp"
#include "pair_counter.hpp"

namespace damascene::bsds {
namespace {

class MapSequence {
 public:
  MapSequence(const Shape<2>& size, bool thin)
      : last_(size),
        thin_(thin),
        width_(size[1]),
        tile_side_(std::max(size[0], size[1]) > 512 ? 128 : 512) {}

  void append(BitMap map) {
    detail::Interruptible::poll();
    if (thin_) map.thin();
    MapChange& change = changes.emplace_back(MapChange{map.without(last_), last_.without(map)});
    // The order is shuffled, since along a contour each new pixel could shift all earlier pairs.
    // A large map goes tile by tile, so that one search finds the last one's data in the cache.
    std::ranges::sort(change.added, {}, [&](Index pixel) {
      return std::tuple(pixel / width_ / tile_side_, pixel % width_ / tile_side_,
                        detail::splitmix64(pixel));
    });
    last_ = std::move(map);
  }

  std::vector<MapChange> changes;

 private:
  BitMap last_;
  bool thin_;
  Index width_, tile_side_;
};

/// `Pairings` lists, for each map, the detections that match one annotator's pixels.
using Pairings = std::vector<std::vector<std::int32_t>>;

/// Returns how long to seek the matching of least cost, before the pairs are only counted. Among
/// crowded lines, such as those of thousands of cells, its searches cross the whole image.
Index patience_for(const GroundTruth& truth, double radius) {
  // Several annotators share their detections, so it matters which of them are paired. And the
  // protocol gives up a pair that costs 100 radii, which only a wider image has room for.
  constexpr double most_radii = 140;
  const auto [height, width] = truth.front().boundaries.shape();
  const bool only_the_count_matters =
      truth.size() == 1 && std::hypot(height, width) <= most_radii * radius;
  return only_the_count_matters ? Index{1} << 20 : INT64_MAX;
}

/// Matches the maps in turn, until the patience ends.
Pairings match_at_least_cost(const std::vector<MapChange>& maps, const Annotation& annotation,
                             double radius, Index patience) {
  Matcher matcher(annotation.boundaries, radius);
  Pairings pairings;
  for (const MapChange& change : maps) {
    if (!matcher.replace(change.removed, change.added, patience)) break;
    std::vector<std::int32_t>& paired = pairings.emplace_back();
    matcher.for_each_pair([&](Index detected, Index /*truth*/) {
      paired.push_back(static_cast<std::int32_t>(detected));
    });
  }
  return pairings;
}

Pairings match_annotator(const std::vector<MapChange>& maps, const Annotation& annotation,
                         double radius, Index patience) {
  Pairings pairings = match_at_least_cost(maps, annotation, radius, patience);
  if (pairings.size() == maps.size()) return pairings;
  PairCounter counter(annotation.boundaries, radius);
  for (std::size_t map = 0; map < maps.size(); ++map) {
    counter.replace(maps[map].removed, maps[map].added);
    if (map == pairings.size()) pairings.push_back(counter.paired_detections());
  }
  return pairings;
}

}  // namespace

std::vector<double> even_thresholds(int count) {
  const double first = 1.0 / (count + 1);
  const double last = 1 - first;
  std::vector<double> thresholds{first};
  for (int k = 1; k < count; ++k) thresholds.push_back(first + k * (last - first) / (count - 1));
  return thresholds;
}

std::vector<MapChange> threshold_maps(View<const double, 2> strengths,
                                      const std::vector<double>& thresholds, bool thin) {
  std::vector<std::vector<Index>> by_highest_threshold(thresholds.size());
  for (Index y = 0; y < strengths.shape(0); ++y) {
    for (Index x = 0; x < strengths.shape(1); ++x) {
      if (strengths(y, x) < thresholds.front()) continue;
      const auto passed =
          std::ranges::upper_bound(thresholds, strengths(y, x)) - thresholds.begin();
      by_highest_threshold[passed - 1].push_back(y * strengths.shape(1) + x);
    }
  }
  MapSequence sequence(strengths.shape(), thin);
  BitMap map(strengths.shape());
  for (auto pixels = by_highest_threshold.rbegin(); pixels != by_highest_threshold.rend();
       ++pixels) {
    for (const Index pixel : *pixels) map.set(pixel);
    if (pixels->empty()) {
      sequence.changes.emplace_back();
    } else {
      sequence.append(map);
    }
  }
  return std::move(sequence.changes);
}

std::vector<MapChange> outline_maps(std::span<const Labels> segmentations, bool thin) {
  const Index height = segmentations.front().shape(0);
  const Index width = segmentations.front().shape(1);
  MapSequence sequence({height, width}, thin);
  for (auto labels = segmentations.rbegin(); labels != segmentations.rend(); ++labels) {
    BitMap map({height, width});
    for (Index y = 0; y < height; ++y) {
      for (Index x = 0; x < width; ++x) {
        const auto differs = [&](Index dy, Index dx) {
          return (*labels)(std::min(y + dy, height - 1), std::min(x + dx, width - 1)) !=
                 (*labels)(y, x);
        };
        if (differs(0, 1) || differs(1, 0) || differs(1, 1)) map.set(y * width + x);
      }
    }
    sequence.append(std::move(map));
  }
  return std::move(sequence.changes);
}

std::vector<BoundaryCounts> count_pairs(const std::vector<MapChange>& maps,
                                        const GroundTruth& truth, double radius, int threads) {
  std::vector<Pairings> pairings(truth.size());
  detail::parallel_long_tasks(threads, std::ssize(truth), [&](Index annotator) {
    pairings[annotator] =
        match_annotator(maps, truth[annotator], radius, patience_for(truth, radius));
  });
  Index true_pixels = 0;
  for (const Annotation& annotation : truth) {
    const std::span flags(annotation.boundaries.data(), annotation.boundaries.size());
    true_pixels += std::ssize(flags) - std::ranges::count(flags, 0);
  }

  std::vector<BoundaryCounts> counts(maps.size());
  std::vector<int> last_paired_in(truth.front().boundaries.size(), -1);
  Index detections = 0;
  for (int map = 0; map < std::ssize(maps); ++map) {
    BoundaryCounts& count = counts[maps.size() - 1 - map];
    count.detections = detections += std::ssize(maps[map].added) - std::ssize(maps[map].removed);
    count.truth = true_pixels;
    for (const Pairings& annotator : pairings) {
      count.paired_truth += std::ssize(annotator[map]);
      for (const std::int32_t pixel : annotator[map]) {
        if (std::exchange(last_paired_in[pixel], map) != map) ++count.paired_detections;
      }
    }
  }
  return counts;
}

Array<std::uint8_t, 3> draw_pairs(const std::vector<MapChange>& maps, const GroundTruth& truth,
                                  double radius) {
  // Colour-blind readers can tell this red from this blue.
  using Ink = std::array<std::uint8_t, 3>;
  constexpr Ink matched{0, 0, 0}, is_false{213, 60, 0}, missed{86, 180, 233};
  const auto [height, width] = truth.front().boundaries.shape();
  Array<std::uint8_t, 3> picture({height, width, 3});
  std::fill_n(picture.data(), picture.size(), 255);
  const auto paint = [&](Index pixel, const Ink& ink) {
    std::ranges::copy(ink, picture.data() + 3 * pixel);
  };
  std::vector<Index> paired;
  for (const Annotation& annotation : truth) {
    Matcher matcher(annotation.boundaries, radius);
    for (const Index pixel : maps.front().added) matcher.add(pixel);
    std::vector<bool> is_found(annotation.boundaries.size());
    matcher.for_each_pair([&](Index detected, Index real) {
      paired.push_back(detected);
      is_found[real] = true;
    });
    for (Index pixel = 0; pixel < annotation.boundaries.size(); ++pixel) {
      if (annotation.boundaries.data()[pixel] != 0 && !is_found[pixel]) paint(pixel, missed);
    }
  }
  for (const Index pixel : maps.front().added) paint(pixel, is_false);
  for (const Index pixel : paired) paint(pixel, matched);
  return picture;
}

}  // namespace damascene::bsds
