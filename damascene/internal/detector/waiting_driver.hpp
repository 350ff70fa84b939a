#pragma once
#include "detector/driver.hpp"

namespace damascene::detail {

/// A `WaitingDriver` is the layer above the `Driver`. It has a batch queued with timers, waits
/// once, and completes the reports.
class WaitingDriver {
 public:
  WaitingDriver(Context& context, const DetectorOptions& options)
      : context_(context), driver_(context, options) {}

  /// @throws InvalidArgument also for a pixel that is NaN or outside [0, 1].
  std::vector<Report> detect(std::span<const DriverJob> batch);
  Report detect(const DriverJob& job) { return std::move(detect({&job, 1}).front()); }

  const DetectorOptions& options() const { return driver_.options(); }

 private:
  Context& context_;
  Driver driver_;
  std::vector<StageTimer> timers_;
};

}  // namespace damascene::detail
