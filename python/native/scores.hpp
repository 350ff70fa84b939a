// Both modules score: one arrays, and the other whatever needs a folder.
#pragma once
#include <mutex>

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "bsds/result_files.hpp"
#include "conversions.hpp"

namespace damascene::python {

using Annotations = std::map<
    std::string,
    std::vector<std::tuple<View<const std::uint8_t, 2>, View<const std::int32_t, 2>, TruthView>>>;
using Ignored = std::pair<std::vector<double>, bool>;

inline bsds::AnnotationViews views_of(const Annotations& given) {
  bsds::AnnotationViews views;
  for (const auto& [name, annotations] : given) {
    std::vector<bsds::AnnotationView>& own = views[name];
    for (const auto& [boundaries, regions, picture] : annotations)
      own.push_back({boundaries, regions, picture});
  }
  return views;
}

/// Returns the fields of Python's `Scores`, and the warnings.
inline nb::dict dict_of(const bsds::Scores& scores) {
  const auto tuple_of = [](const bsds::CurvePoint& point) {
    return nb::make_tuple(point.threshold, point.recall, point.precision, point.f);
  };
  nb::list curve;
  for (const bsds::CurvePoint& point : scores.curve) curve.append(tuple_of(point));
  nb::dict per_image;
  for (const bsds::ImageScores& image : scores.images)
    per_image[text_of(image.name)] = tuple_of(image.best);
  const bsds::RegionScores regions = scores.regions.value_or(bsds::RegionScores());
  const auto if_regions = [&](double value) {
    return scores.regions ? nb::cast(value) : nb::none();
  };

  nb::dict fields;
  fields["ods"] = scores.ods.f;
  fields["ois"] = scores.ois.f;
  fields["ap"] = scores.ap;
  fields["r50"] = scores.r50;
  fields["threshold"] = scores.ods.threshold;
  fields["covering"] = if_regions(regions.covering.ods);
  fields["pri"] = if_regions(regions.pri.ods);
  fields["vi"] = if_regions(regions.vi.ods);
  fields["vi_splits"] = if_regions(regions.vi_splits);
  fields["vi_merges"] = if_regions(regions.vi_merges);
  fields["adapted_rand_error"] = if_regions(regions.adapted_rand_error.ods);
  fields["panoptic_quality"] = if_regions(regions.panoptic_quality.ods);
  fields["protocol"] = bsds::protocol_of(scores);
  fields["tolerance"] = bsds::tolerance_of(scores.options);
  fields["images_left_out"] = scores.images_left_out;
  fields["truth_read_as"] = scores.truth_read_as;
  fields["predictions_read_as"] = scores.predictions_read_as;
  fields["curve"] = curve;
  fields["per_image"] = per_image;
  fields["_files"] = scores.images.empty() ? bsds::ResultFiles() : bsds::files_of(scores);
  fields["warnings"] = texts_of(scores.warnings);
  return fields;
}

/// Calls `score(options)` without the GIL, and adds the pictures to its fields if they are wanted.
template <class Score>
nb::dict fields_of(bsds::ScoreOptions options, bool wants_pictures, const Score& score) {
  std::mutex mutex;
  std::map<std::string, Array<std::uint8_t, 3>> pictures;
  if (wants_pictures) {
    options.pictures = [&](const std::string& name, View<const std::uint8_t, 3> picture) {
      Array<std::uint8_t, 3> kept(picture.shape());
      std::copy_n(picture.data(), picture.size(), kept.data());
      const std::lock_guard lock(mutex);
      pictures[name] = std::move(kept);
    };
  }
  nb::dict fields = dict_of(without_gil([&] { return score(options); }));
  nb::dict arrays;
  for (auto& [name, picture] : pictures) arrays[text_of(name)] = to_numpy(std::move(picture));
  fields["pictures"] = arrays;
  return fields;
}

}  // namespace damascene::python
