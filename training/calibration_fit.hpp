#pragma once
#include "bsds/inputs.hpp"
#include "contours/calibration.hpp"

namespace damascene::detail {

/// Fits a calibration to contours, by logistic regression on the share of the annotators who drew a
/// boundary within two pixels.
class CalibrationFit {
 public:
  /// `contours` has the default calibration, and is 0 beside them.
  void add(View<const float, 2> contours, const bsds::GroundTruth& truth);
  Calibration result() const;

 private:
  struct Sample {
    float logit, share;
  };
  std::vector<Sample> samples_;
};

}  // namespace damascene::detail
