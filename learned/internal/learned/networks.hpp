// A learned model has two networks and their calibrations.
#pragma once
#include <string>

#include "contours/calibration.hpp"
#include "network/network.hpp"

namespace damascene::detail {

struct Networks {
  Network local;   ///< The local network sees the colours and the local cues.
  Network global;  ///< The global network also sees sPb.
  /// The local network's uncalibrated contours are multiplied by this factor for the affinities.
  float affinity_scale = 1;
  Calibration local_calibration;
  Calibration global_calibration;
  /// The mean probability along the border between two regions has a calibration of its own.
  Calibration region_calibration;
  /// This JSON object says how the networks were trained. It is saved with them, and never used.
  std::string training_record = "{}";
};

}  // namespace damascene::detail
