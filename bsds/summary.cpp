#include "summary.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace damascene::bsds {
namespace {

void operator+=(BoundaryCounts& total, const BoundaryCounts& other) {
  total.paired_truth += other.paired_truth;
  total.truth += other.truth;
  total.paired_detections += other.paired_detections;
  total.detections += other.detections;
}

double ratio(double part, double whole) {
  return whole > 0 ? part / whole : 0;
}

CurvePoint point_at(double threshold, double recall, double precision) {
  return {threshold, recall, precision, ratio(2 * precision * recall, precision + recall)};
}

CurvePoint point_at(double threshold, const BoundaryCounts& counts) {
  const auto fraction = [](Index part, Index whole) {
    return ratio(static_cast<double>(part), static_cast<double>(whole));
  };
  return point_at(threshold, fraction(counts.paired_truth, counts.truth),
                  fraction(counts.paired_detections, counts.detections));
}

std::vector<CurvePoint> curve_of(const std::vector<BoundaryCounts>& counts,
                                 const std::vector<double>& thresholds) {
  std::vector<CurvePoint> curve(counts.size());
  for (std::size_t i = 0; i < counts.size(); ++i) curve[i] = point_at(thresholds[i], counts[i]);
  return curve;
}

/// Returns the first point with the best F, interpolating 100 points between adjacent thresholds.
CurvePoint best_point(const std::vector<CurvePoint>& curve) {
  constexpr int points = 100;
  CurvePoint best = curve.front();
  for (std::size_t i = 1; i < curve.size(); ++i) {
    for (int step = 0; step < points; ++step) {
      const auto between = [&](double CurvePoint::*value) {
        return std::lerp(curve[i - 1].*value, curve[i].*value, step / (points - 1.0));
      };
      const CurvePoint point =
          point_at(between(&CurvePoint::threshold), between(&CurvePoint::recall),
                   between(&CurvePoint::precision));
      if (point.f > best.f) best = point;
    }
  }
  return best;
}

/// Interpolates linearly between the function's points, and returns 0 outside them.
double interpolate(const std::map<double, double>& function, double position) {
  const auto after = function.lower_bound(position);
  if (after == function.end()) return 0;
  if (after->first == position) return after->second;
  if (after == function.begin()) return 0;
  const auto before = std::prev(after);
  return std::lerp(before->second, after->second,
                   (position - before->first) / (after->first - before->first));
}

double average_precision(const std::vector<CurvePoint>& curve) {
  std::map<double, double> precision;
  for (const CurvePoint& point : curve) precision[point.recall] = point.precision;
  double sum = 0;
  for (int percent = 0; percent <= 100 && precision.size() > 1; ++percent)
    sum += interpolate(precision, percent / 100.0);
  return sum / 100;
}

/// Sums `value` over the images, and divides by the sum of their `weight(image)`.
template <class Weight>
RegionMeasure pool(const std::vector<ImageCounts>& images, const std::vector<double>& thresholds,
                   double RegionCounts::*value, double better_sign, const Weight& weight) {
  const auto worse = [&](double a, double b) { return better_sign * a < better_sign * b; };
  double total_weight = 0;
  for (const ImageCounts& image : images) total_weight += weight(*image.regions);
  RegionMeasure measure{.by_threshold = std::vector<double>(thresholds.size())};
  for (const ImageCounts& image : images) {
    const std::vector<RegionCounts>& counts = image.regions->by_threshold;
    for (std::size_t i = 0; i < counts.size(); ++i)
      measure.by_threshold[i] += counts[i].*value / total_weight;
    measure.ois += std::ranges::max(counts, worse, value).*value / total_weight;
  }
  const auto best = std::ranges::max_element(measure.by_threshold, worse);
  measure.ods = *best;
  measure.ods_threshold = thresholds[best - measure.by_threshold.begin()];
  return measure;
}

RegionScores region_scores(const std::vector<ImageCounts>& images,
                           const std::vector<double>& thresholds) {
  const auto by_area = [](const ImageRegionCounts& image) { return image.true_area; };
  const auto alike = [](const ImageRegionCounts& image) { return image.true_area > 0 ? 1.0 : 0.0; };
  double covered = 0;
  double area = 0;
  for (const ImageCounts& image : images) {
    covered += image.regions->best_covered_area;
    area += image.regions->true_area;
  }
  const RegionMeasure vi = pool(images, thresholds, &RegionCounts::vi, -1, alike);
  const double splits =
      pool(images, thresholds, &RegionCounts::vi_splits, -1, alike)
          .by_threshold[std::ranges::find(thresholds, vi.ods_threshold) - thresholds.begin()];
  return {pool(images, thresholds, &RegionCounts::covered_area, 1, by_area),
          pool(images, thresholds, &RegionCounts::pri, 1, alike),
          vi,
          covered / area,
          pool(images, thresholds, &RegionCounts::adapted_rand_error, -1, alike),
          splits,
          std::max(vi.ods - splits, 0.0),
          pool(images, thresholds, &RegionCounts::panoptic_quality, 1, alike)};
}

ImageRegionScores region_scores(const ImageRegionCounts& image,
                                const std::vector<double>& thresholds) {
  const std::vector<RegionCounts>& counts = image.by_threshold;
  const auto best = std::ranges::max_element(counts, {}, &RegionCounts::covered_area);
  return {thresholds[best - counts.begin()],
          ratio(best->covered_area, image.true_area),
          best->reverse_covering,
          std::ranges::max(counts, {}, &RegionCounts::pri).pri,
          std::ranges::min(counts, {}, &RegionCounts::vi).vi,
          std::ranges::min(counts, {}, &RegionCounts::adapted_rand_error).adapted_rand_error};
}

}  // namespace

double recall_at_half_precision(const std::vector<CurvePoint>& curve) {
  std::map<double, double> recall;
  for (const CurvePoint& point : curve) {
    if (point.recall >= 0.001) recall.emplace(point.precision, point.recall);
  }
  return recall.empty() ? 0 : interpolate(recall, std::max(recall.begin()->first, 0.5));
}

void add_counts(const std::vector<BoundaryCounts>& counts, std::vector<BoundaryCounts>& totals) {
  for (std::size_t i = 0; i < totals.size(); ++i) totals[i] += counts[i];
}

double best_f(const std::vector<BoundaryCounts>& totals) {
  return best_point(curve_of(totals, std::vector<double>(totals.size()))).f;
}

Scores summarise(const std::vector<ImageCounts>& images, const std::vector<double>& thresholds) {
  const bool has_regions =
      std::ranges::all_of(images,
                          [](const ImageCounts& image) { return image.regions.has_value(); }) &&
      std::ranges::any_of(images,
                          [](const ImageCounts& image) { return image.regions->true_area > 0; });
  Scores scores;
  std::vector<BoundaryCounts> totals(thresholds.size());
  BoundaryCounts at_own_best;
  for (const ImageCounts& image : images) {
    add_counts(image.boundaries, totals);
    const std::vector<CurvePoint> curve = curve_of(image.boundaries, thresholds);
    at_own_best +=
        image.boundaries[std::ranges::max_element(curve, {}, &CurvePoint::f) - curve.begin()];
    scores.images.push_back(
        {image.name, image.annotators, best_point(curve), {}, image.boundaries});
    if (has_regions) scores.images.back().regions = region_scores(*image.regions, thresholds);
  }
  scores.curve = curve_of(totals, thresholds);
  scores.ods = best_point(scores.curve);
  scores.ois = point_at(0, at_own_best);
  scores.ap = average_precision(scores.curve);
  scores.r50 = recall_at_half_precision(scores.curve);
  if (has_regions) scores.regions = region_scores(images, thresholds);
  return scores;
}

}  // namespace damascene::bsds
