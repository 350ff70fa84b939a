#pragma once
#include <damascene/bsds.hpp>

#include "conversions.hpp"

namespace damascene::python {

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
  const auto region_score = [&](bsds::RegionMeasure bsds::RegionScores::*measure) {
    return scores.regions ? nb::cast(((*scores.regions).*measure).ods) : nb::none();
  };

  nb::dict fields;
  fields["ods"] = scores.ods.f;
  fields["ois"] = scores.ois.f;
  fields["ap"] = scores.ap;
  fields["r50"] = scores.r50;
  fields["threshold"] = scores.ods.threshold;
  fields["covering"] = region_score(&bsds::RegionScores::covering);
  fields["pri"] = region_score(&bsds::RegionScores::pri);
  fields["vi"] = region_score(&bsds::RegionScores::vi);
  fields["curve"] = curve;
  fields["per_image"] = per_image;
  fields["warnings"] = texts_of(scores.warnings);
  return fields;
}

}  // namespace damascene::python
