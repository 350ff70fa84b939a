// Thresholds share their work. Each annotator's matching is kept as the threshold falls, and short
// searches repair it for the pixels that come or go.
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
  MapSequence(const Shape<2>& size, bool thin) : last_(size), thin_(thin) {}

  void append(BitMap map) {
    detail::Interruptible::poll();
    if (thin_) map.thin();
    changes.push_back({map.without(last_), last_.without(map)});
    last_ = std::move(map);
  }

  std::vector<MapChange> changes;

 private:
  BitMap last_;
  bool thin_;
};

/// Shuffles pixels for the matcher, since along a contour each new one could shift all earlier
/// pairs. A large map goes tile by tile, so that one search finds the last one's data in the cache.
std::vector<Index> shuffled(std::span<const Index> pixels, const Shape<2>& size) {
  const Index width = size[1], side = std::max(size[0], size[1]) > 512 ? 128 : 512;
  std::vector<Index> result;
  std::vector<std::tuple<Index, std::uint64_t, Index>> band;
  for (auto next = pixels.begin(); next != pixels.end(); band.clear()) {
    detail::Interruptible::poll();
    const Index band_end = (*next / width / side + 1) * side * width;
    for (; next != pixels.end() && *next < band_end; ++next)
      band.emplace_back(*next % width / side, detail::splitmix64(*next), *next);
    std::ranges::sort(band);
    for (const auto& entry : band) result.push_back(std::get<2>(entry));
  }
  return result;
}

/// With one annotator, each pair has a detection of its own, so any largest matching will do.
void count_for_one(const std::vector<MapChange>& maps, const Annotation& annotation, double radius,
                   std::span<BoundaryCounts> counts) {
  PairCounter counter(annotation.boundaries, radius);
  for (std::size_t map = 0; map < maps.size(); ++map) {
    counter.replace(maps[map].removed, maps[map].added);
    counts[map].paired_truth = counts[map].paired_detections = counter.pairs();
  }
}

/// Several annotators share the detections, so the costs must say which of them each one takes.
void count_for_several(const std::vector<MapChange>& maps, const GroundTruth& truth, double radius,
                       int threads, std::span<BoundaryCounts> counts) {
  const Shape<2> size = truth.front().boundaries.shape();
  std::vector<std::vector<Index>> added(maps.size());
  for (std::size_t map = 0; map < maps.size(); ++map) added[map] = shuffled(maps[map].added, size);
  std::vector<std::vector<Matcher::Change>> changes(truth.size());
  detail::parallel_long_tasks(threads, std::ssize(truth), [&](Index annotator) {
    Matcher matcher(truth[annotator].boundaries, radius);
    for (std::size_t map = 0; map < maps.size(); ++map)
      changes[annotator].push_back(matcher.replace(maps[map].removed, added[map]));
  });

  std::vector<int> partners(size[0] * size[1]);
  BoundaryCounts count;
  for (std::size_t map = 0; map < maps.size(); ++map) {
    for (const std::vector<Matcher::Change>& annotator : changes) {
      detail::Interruptible::poll();
      const Matcher::Change& change = annotator[map];
      count.paired_truth += std::ssize(change.paired) - std::ssize(change.unpaired);
      for (const int pixel : change.paired) count.paired_detections += partners[pixel]++ == 0;
      for (const int pixel : change.unpaired) count.paired_detections -= --partners[pixel] == 0;
    }
    counts[map] = count;
  }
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
    detail::Interruptible::poll();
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
      detail::Interruptible::poll();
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
  std::vector<BoundaryCounts> counts(maps.size());
  if (truth.size() == 1) {
    count_for_one(maps, truth.front(), radius, counts);
  } else {
    count_for_several(maps, truth, radius, threads, counts);
  }
  Index true_pixels = 0;
  for (const Annotation& annotation : truth) {
    const std::span flags(annotation.boundaries.data(), annotation.boundaries.size());
    true_pixels += std::ssize(flags) - std::ranges::count(flags, 0);
  }
  Index detections = 0;
  for (std::size_t map = 0; map < maps.size(); ++map) {
    detections += std::ssize(maps[map].added) - std::ssize(maps[map].removed);
    counts[map].detections = detections;
    counts[map].truth = true_pixels;
  }
  std::ranges::reverse(counts);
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
    std::vector<bool> is_found(annotation.boundaries.size());
    const auto mark = [&](Index detected, Index real) {
      paired.push_back(detected);
      is_found[real] = true;
    };
    if (truth.size() == 1) {
      PairCounter counter(annotation.boundaries, radius);
      counter.add_nearest_first(maps.front().added);
      counter.for_each_pair(mark);
    } else {
      Matcher matcher(annotation.boundaries, radius);
      matcher.replace({}, shuffled(maps.front().added, {height, width}));
      matcher.for_each_pair(mark);
    }
    for (Index pixel = 0; pixel < annotation.boundaries.size(); ++pixel) {
      if (annotation.boundaries.data()[pixel] != 0 && !is_found[pixel]) paint(pixel, missed);
    }
  }
  for (const Index pixel : maps.front().added) paint(pixel, is_false);
  for (const Index pixel : paired) paint(pixel, matched);
  return picture;
}

}  // namespace damascene::bsds
