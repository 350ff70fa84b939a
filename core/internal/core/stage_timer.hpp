#pragma once
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/executor.hpp"

namespace damascene::detail {

/// A `StageTimer` times consecutive stages along a context's queue, without making the device wait.
/// Each stage is also an NVTX range, for profilers.
class StageTimer {
 public:
  /// This one times nothing.
  StageTimer() = default;
  explicit StageTimer(Context& context);

  /// Forgets all stages, such as those of a run that failed.
  void reset();
  /// Ends the running stage and begins `stage`. Visits to one stage add up.
  void begin(const char* stage);
  /// Ends the last stage.
  void end();
  /// Waits for the device, and returns each stage's milliseconds in the order of its first visit.
  std::vector<std::pair<std::string, double>> totals();

 private:
  void end_range();

  std::optional<std::uint64_t> range_;
  std::shared_ptr<Executor> executor_;
  std::unique_ptr<Timeline> timeline_;
  std::vector<const char*> stages_;
};

}  // namespace damascene::detail
