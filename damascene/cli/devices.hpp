#pragma once
#include <deque>

#include "damascene/cli/detection.hpp"
#include "damascene/cli/detector_pool.hpp"
#include "damascene/cli/pipeline.hpp"
#include "damascene/cli/shared_options.hpp"

namespace damascene::cli {

/// The cards of a batch, or the CPU, with their detectors.
class Devices {
 public:
  /// With `is_timed` no two images share a card, so that each report's times are its own.
  Devices(const DetectorOptions& options, const SharedOptions& shared, std::size_t images,
          bool is_timed);

  /// How many images should be under way to keep them busy.
  const Overlap& overlap() const { return overlap_; }
  /// On the device with the fewest images waiting. Any number of threads may call it.
  void detect(Detection& detection);

 private:
  /// Takes edge maps or images through one call.
  struct Worker {
    Detector detector;
    bool takes_edges;

    Report detect(View<const float, 3> input, const Maps& maps, View<const std::uint8_t, 2> mask);
  };

  std::deque<DetectorPool<Worker>> pools_;
  std::vector<UsedDevice> names_;
  Overlap overlap_;
  std::mutex mutex_;
  std::vector<int> loads_;
};

}  // namespace damascene::cli
