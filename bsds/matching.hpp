// Both methods of matching share these limits, and stay interruptible in the same way.
#pragma once
#include <limits>

#include <damascene/view.hpp>

#include "core/checks.hpp"
#include "core/interruption.hpp"

namespace damascene::bsds {

inline constexpr const char* matcher_stage = "matcher";

/// Returns the radius, unless it or the image is too large for 32-bit pixels and costs.
inline double checked_radius(double radius, Index pixels) {
  detail::require_range(matcher_stage, "the distance in pixels", radius, 0, 1000);
  detail::require_range(matcher_stage, "the number of pixels", static_cast<double>(pixels), 1,
                        std::numeric_limits<int>::max() / 2.0);
  return radius;
}

/// A `Poller` polls for an interruption in loops whose steps are quicker than a look at the clock.
class Poller {
 public:
  /// A step takes a few nanoseconds.
  void count(Index steps) {
    steps_left_ -= steps;
    if (steps_left_ > 0) return;
    steps_left_ = 1 << 16;
    detail::Interruptible::poll();
  }

 private:
  Index steps_left_ = 0;
};

}  // namespace damascene::bsds
