#pragma once
#include "core/portable.hpp"

namespace damascene::detail {

/// A `Calibration` turns a logit into the fraction of annotators who draw a boundary there.
struct Calibration {
  /// The floor is subtracted from each probability, so that a map is 0 where nothing is seen.
  static constexpr float floor = 0.005F;
  float slope = 1;
  float offset = 0;

  DAMASCENE_PORTABLE float probability(float logit) const {
    return max(logistic(slope * logit + offset) - floor, 0.0F) / (1 - floor);
  }
  /// Undoes the default calibration.
  static float logit_of(float probability) {
    const float fraction = floor + (1 - floor) * min(probability, 0.9999F);
    return std::log(fraction / (1 - fraction));
  }
};

}  // namespace damascene::detail
