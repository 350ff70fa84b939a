// The learned part of a model.
#pragma once
#include "learning/forward.hpp"

namespace damascene::detail {

/// Turns a logit into the share of people who draw a boundary there.
struct Calibration {
  /// Taken off, so that where nothing is seen a map is 0.
  static constexpr float floor = 0.005F;
  float slope = 1;
  float offset = 0;

  DAMASCENE_PORTABLE float probability(float logit) const {
    return larger(logistic(slope * logit + offset) - floor, 0.0F) / (1 - floor);
  }
  /// Undoes the default calibration.
  static float logit_of(float probability) {
    const float share = floor + (1 - floor) * smaller(probability, 0.9999F);
    return std::log(share / (1 - share));
  }
};

struct Networks {
  Network local;   ///< Sees the colours and the local cues.
  Network global;  ///< Also sees sPb.
  /// The affinities take the local network's contours, uncalibrated, times this.
  float affinity_scale = 1;
  Calibration local_calibration;
  Calibration global_calibration;
  Calibration region_calibration;  ///< Of the mean probability between two regions.
};

}  // namespace damascene::detail
