#pragma once
#include <future>

#include "detector/driver.hpp"

namespace damascene::detail {

/// A `WaitingDriver` is the layer above the `Driver`. It has a batch queued with timers, waits
/// once, and completes the reports.
class WaitingDriver {
 public:
  WaitingDriver(Context& context, const DetectorOptions& options)
      : context_(context), driver_(context, options) {}

  /// @throws InvalidArgument also for a pixel that is NaN or outside [0, 1], in these images or in
  /// any that `queue` has taken.
  std::vector<Report> detect(std::span<const DriverJob> batch);
  Report detect(const DriverJob& job) { return std::move(detect({&job, 1}).front()); }

  /// Begins a call that waits: refuses a capture, and returns the warnings on queued images.
  /// @throws InvalidArgument if one of those had a bad value.
  std::vector<std::string> settle();

  /// Says whether the jobs' work and all their arrays stay on a GPU, as `queue` requires.
  bool can_queue(std::span<const DriverJob> batch) const;
  /// Works like `detect`, but leaves the waiting to the future.
  std::future<std::vector<Report>> queue(std::span<const DriverJob> batch);

  const DetectorOptions& options() const { return driver_.options(); }

 private:
  Context& context_;
  Driver driver_;
  std::optional<Findings> findings_;
};

}  // namespace damascene::detail
