// A hierarchy's regions are unions of its finest ones, so the pixels are counted only once, and
// each threshold adds up a short table.
#include "regions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/disjoint_sets.hpp"
#include "core/interruption.hpp"
#include "core/portable.hpp"

namespace damascene::bsds {
namespace {

struct Overlap {
  std::int32_t region;
  std::int32_t true_region;
  double area;
};

/// Returns the overlaps sorted, with one entry for each pair of regions.
std::vector<Overlap> merged(std::vector<Overlap> overlaps) {
  const auto key = [](const Overlap& overlap) {
    return std::int64_t{overlap.region} << 32 | overlap.true_region;
  };
  std::ranges::sort(overlaps, {}, key);
  std::vector<Overlap> table;
  for (const Overlap& overlap : overlaps) {
    if (table.empty() || key(table.back()) != key(overlap)) {
      table.push_back(overlap);
    } else {
      table.back().area += overlap.area;
    }
  }
  return table;
}

/// Returns 1 less the F-score of the pairs of pixels that lie in one region.
double adapted_rand_error(const std::vector<Overlap>& table, std::size_t regions,
                          const std::vector<double>& true_areas,
                          const std::set<std::int32_t>& ignored) {
  std::vector<double> areas(regions);
  double in_both = 0, in_each = 0;
  for (const auto& [region, true_region, area] : table) {
    if (ignored.contains(true_region)) continue;
    areas[region] += area;
    in_both += area * (area - 1);
    in_each += area * (true_areas[true_region] - 1);
  }
  for (const double area : areas) in_each += area * (area - 1);
  return in_each > 0 ? 1 - 2 * in_both / in_each : 0;
}

/// A `Comparison` scores one segmentation after another against all annotators.
class Comparison {
 public:
  explicit Comparison(const GroundTruth& truth) : truth_(truth), tables_(truth.size()) {
    for (const Annotation& annotation : truth) {
      const std::span<const std::int32_t> labels(annotation.regions.data(),
                                                 annotation.regions.size());
      std::vector<double>& areas = true_areas_.emplace_back(std::ranges::max(labels) + 1);
      for (const std::int32_t label : labels) {
        if (label != unlabelled) ++areas[label];
      }
      pixels_.push_back(std::reduce(areas.begin(), areas.end()));
      annotators_ += areas.empty() ? 0 : 1;
      best_overlaps_.emplace_back(areas.size());
    }
  }

  void take_labels(const Labels& labels) {
    for (std::size_t annotator = 0; annotator < truth_.size(); ++annotator) {
      detail::Interruptible::poll();
      std::vector<Overlap> runs;
      for (Index pixel = 0; pixel < labels.size(); ++pixel) {
        const Overlap here{labels.data()[pixel], truth_[annotator].regions.data()[pixel], 0};
        if (here.true_region == unlabelled) continue;
        if (runs.empty() || runs.back().region != here.region ||
            runs.back().true_region != here.true_region)
          runs.push_back(here);
        ++runs.back().area;
      }
      tables_[annotator] = merged(std::move(runs));
    }
  }

  /// Scores the segmentation that results when `region_of` merges the labels from `take_labels`.
  void compare(const std::vector<std::int32_t>& region_of) {
    detail::Interruptible::poll();
    std::vector<double> best_of_region(std::ranges::max(region_of) + 1);
    std::vector<double> labelled_areas(best_of_region.size());
    RegionCounts counts;
    for (std::size_t annotator = 0; annotator < truth_.size(); ++annotator) {
      std::vector<Overlap> table = tables_[annotator];
      if (table.empty()) continue;
      // Only the pixels that this annotator labelled count towards a region's area.
      std::vector<double> areas(best_of_region.size());
      for (Overlap& overlap : table) {
        overlap.region = region_of[overlap.region];
        areas[overlap.region] += overlap.area;
      }
      std::ranges::transform(labelled_areas, areas, labelled_areas.begin(), std::ranges::max);
      add_annotator(annotator, merged(std::move(table)), areas, best_of_region, counts);
    }
    counts.reverse_covering =
        std::inner_product(labelled_areas.begin(), labelled_areas.end(), best_of_region.begin(),
                           0.0) /
        std::max(std::reduce(labelled_areas.begin(), labelled_areas.end()), 1.0);
    counts_.by_threshold.push_back(counts);
  }

  void repeat_last() { counts_.by_threshold.push_back(counts_.by_threshold.back()); }

  ImageRegionCounts finish() {
    counts_.true_area = std::reduce(pixels_.begin(), pixels_.end());
    for (std::size_t annotator = 0; annotator < truth_.size(); ++annotator) {
      const std::vector<double>& areas = true_areas_[annotator];
      counts_.best_covered_area +=
          std::inner_product(areas.begin(), areas.end(), best_overlaps_[annotator].begin(), 0.0);
    }
    return std::move(counts_);
  }

 private:
  void add_annotator(std::size_t annotator, const std::vector<Overlap>& table,
                     const std::vector<double>& areas, std::vector<double>& best_of_region,
                     RegionCounts& counts) {
    const std::vector<double>& true_areas = true_areas_[annotator];
    std::vector<double> best_of_true(true_areas.size());
    double disagreeing_pairs = 0;
    double information = 0;
    double splits = 0;
    double paired = 0;
    for (const auto& [region, true_region, area] : table) {
      const double own = areas[region];
      const double other = true_areas[true_region];
      const double overlap = area / (own + other - area);
      best_of_true[true_region] = std::max(best_of_true[true_region], overlap);
      best_of_region[region] = std::max(best_of_region[region], overlap);
      paired += overlap > 0.5 ? overlap : 0;
      disagreeing_pairs += area * (own + other - 2 * area);
      information += area * std::log2(own * other / (area * area));
      splits += area * std::log2(other / area);
    }
    for (std::size_t region = 0; region < true_areas.size(); ++region) {
      counts.covered_area += true_areas[region] * best_of_true[region];
      best_overlaps_[annotator][region] =
          std::max(best_overlaps_[annotator][region], best_of_true[region]);
    }
    const double pixels = pixels_[annotator];
    counts.pri += (1 - disagreeing_pairs / std::max(pixels * (pixels - 1), 1.0)) / annotators_;
    counts.vi += information / pixels / annotators_;
    counts.vi_splits += splits / pixels / annotators_;
    const auto regions = std::ssize(areas) - std::ranges::count(areas, 0) + std::ssize(true_areas);
    counts.panoptic_quality += 2 * paired / static_cast<double>(regions) / annotators_;
    counts.adapted_rand_error +=
        adapted_rand_error(table, areas.size(), true_areas, truth_[annotator].regions_of_zero) /
        annotators_;
  }

  const GroundTruth& truth_;
  std::vector<double> pixels_;  ///< Each annotator labelled so many pixels.
  double annotators_ = 0;       ///< So many labelled any.
  std::vector<std::vector<Overlap>> tables_;
  std::vector<std::vector<double>> true_areas_;
  std::vector<std::vector<double>> best_overlaps_;
  ImageRegionCounts counts_;
};

/// `Components` tracks the 8-connected components of a grid whose cells open one by one.
class Components {
 public:
  explicit Components(const Shape<2>& size)
      : size_(size), is_open_(size[0] * size[1]), sets_(is_open_.size()) {}

  void open(Index cell) {
    is_open_[cell] = true;
    const Index y = cell / size_[1];
    const Index x = cell % size_[1];
    for (Index row = std::max<Index>(y - 1, 0); row < std::min(y + 2, size_[0]); ++row) {
      for (Index column = std::max<Index>(x - 1, 0); column < std::min(x + 2, size_[1]); ++column) {
        const Index other = row * size_[1] + column;
        if (is_open_[other])
          sets_.join(static_cast<std::int32_t>(cell), static_cast<std::int32_t>(other));
      }
    }
  }

  /// Works like `open` while no later cell is open. Earlier neighbours that touch are joined
  /// already.
  void open_in_order(Index y, Index x) {
    const Index cell = y * size_[1] + x, above = cell - size_[1];
    is_open_[cell] = true;
    const auto join = [&](bool is_inside, Index other) {
      if (!is_inside || !is_open_[other]) return false;
      sets_.join(static_cast<std::int32_t>(cell), static_cast<std::int32_t>(other));
      return true;
    };
    if (join(y > 0, above)) return;
    if (!join(x > 0, cell - 1)) join(y > 0 && x > 0, above - 1);
    join(y > 0 && x + 1 < size_[1], above + 1);
  }

  static constexpr Index closed = -1;

  Index root(Index cell) {
    return is_open_[cell] ? sets_.root_of(static_cast<std::int32_t>(cell)) : closed;
  }

 private:
  Shape<2> size_;
  std::vector<bool> is_open_;
  detail::DisjointSets sets_;
};

/// Numbers values from 0, in ascending order. Returns the distinct ones.
std::vector<Index> number(const std::vector<Index>& values, std::int32_t* numbers) {
  std::vector<Index> distinct;
  std::ranges::unique_copy(values, std::back_inserter(distinct));
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  for (std::size_t i = 0; i < values.size(); ++i) {
    numbers[i] = i > 0 && values[i] == values[i - 1]
                     ? numbers[i - 1]
                     : static_cast<std::int32_t>(std::ranges::lower_bound(distinct, values[i]) -
                                                 distinct.begin());
  }
  return distinct;
}

}  // namespace

ImageRegionCounts compare_hierarchy(View<const double, 2> ucm2,
                                    const std::vector<double>& thresholds,
                                    const GroundTruth& truth) {
  Components components(ucm2.shape());
  std::vector<std::vector<Index>> opening_at(thresholds.size() + 1);
  for (Index y = 0, cell = 0; y < ucm2.shape(0); ++y) {
    detail::Interruptible::poll();
    for (Index x = 0; x < ucm2.shape(1); ++x, ++cell) {
      if (ucm2(y, x) <= thresholds.front()) {
        components.open_in_order(y, x);
      } else {
        opening_at[std::ranges::lower_bound(thresholds, ucm2(y, x)) - thresholds.begin()].push_back(
            cell);
      }
    }
  }

  // A pixel whose own cell is still closed stands alone among the finest regions.
  const Labels finest(truth.front().regions.shape());
  std::vector<Index> cells;
  for (Index y = 0; y < finest.shape(0); ++y) {
    detail::Interruptible::poll();
    for (Index x = 0; x < finest.shape(1); ++x) {
      const Index cell = (2 * y + 1) * ucm2.shape(1) + 2 * x + 1;
      cells.push_back(components.root(cell) == Components::closed ? cell : components.root(cell));
    }
  }
  cells = number(cells, finest.data());
  Comparison comparison(truth);
  comparison.take_labels(finest);

  for (std::size_t threshold = 0; threshold < thresholds.size(); ++threshold) {
    if (threshold > 0 && opening_at[threshold].empty()) {
      comparison.repeat_last();
      continue;
    }
    for (const Index cell : opening_at[threshold]) components.open(cell);
    std::vector<Index> roots(cells.size());
    std::ranges::transform(cells, roots.begin(), [&](Index cell) { return components.root(cell); });
    std::vector<std::int32_t> region_of(cells.size());
    number(roots, region_of.data());
    comparison.compare(region_of);
  }
  return comparison.finish();
}

ImageRegionCounts compare_segmentations(const std::vector<Labels>& segmentations,
                                        const GroundTruth& truth) {
  Comparison comparison(truth);
  for (const Labels& labels : segmentations) {
    std::vector<std::int32_t> themselves(
        *std::max_element(labels.data(), labels.data() + labels.size()) + 1);
    std::iota(themselves.begin(), themselves.end(), 0);
    comparison.take_labels(labels);
    comparison.compare(themselves);
  }
  return comparison.finish();
}

}  // namespace damascene::bsds
