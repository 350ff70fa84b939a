#pragma once
#include "bsds/inputs.hpp"
#include "contours/calibration.hpp"

namespace damascene::detail {

/// A `CalibrationFit` calibrates contours by logistic regression on the fraction of the annotators
/// who drew a boundary within two pixels.
class CalibrationFit {
 public:
  /// `contours` must have the default calibration, and be 0 off the contours.
  void add(View<const float, 2> contours, const bsds::GroundTruth& truth);
  Calibration result() const;

 private:
  struct Sample {
    float logit, fraction;
  };
  std::vector<Sample> samples_;
};

}  // namespace damascene::detail
