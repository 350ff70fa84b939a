// The learned part of a model.
#pragma once
#include <string>

#include "contours/calibration.hpp"
#include "network/network.hpp"

namespace damascene::detail {

struct Networks {
  Network local;   ///< Sees the colours and the local cues.
  Network global;  ///< Also sees sPb.
  /// The affinities take the local network's contours, uncalibrated, times this.
  float affinity_scale = 1;
  Calibration local_calibration;
  Calibration global_calibration;
  Calibration region_calibration;  ///< Of the mean probability between two regions.
  /// This JSON object says how the networks were trained. It is saved with them, and never used.
  std::string training_record = "{}";
};

}  // namespace damascene::detail
