// One Lloyd iteration that needs no trip to the host. `kmeans` and the textons are loops over it.
#pragma once
#include <cstdint>
#include <vector>

#include <damascene/array.hpp>

#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

/// Kernels compare a point with this many centres at a time.
inline constexpr int centre_batch = 64;

struct LloydViews {
  View<const float, 2> points;
  /// [dimension][cluster], padded with infinities to a multiple of `centre_batch`.
  View<float, 2> centres;
  View<std::int32_t, 1> labels;  ///< -1 until a point is first assigned.
  View<std::int32_t, 1> sizes;
  /// [cluster][dimension], in fixed point. Integer sums are exact in any order, so runs repeat,
  /// and an iteration touches only the points whose label changed.
  View<std::int64_t, 2> sums;
  const double* scales;  ///< Fixed-point units per unit of each dimension.
  std::uint32_t* finished_blocks;

  DAMASCENE_PORTABLE std::int64_t fixed_point(Index point, Index dimension) const {
    return llrint(points(point, dimension) * scales[dimension]);
  }

  static DAMASCENE_PORTABLE float mean(std::int64_t sum, std::int32_t size, double scale) {
    return static_cast<float>(static_cast<double>(sum) / (scale * size));
  }
};

struct LloydStep {
  Index points = 0;                 ///< Only the first so many take part.
  std::int32_t* changes = nullptr;  ///< A zeroed counter in the context's memory.
  /// The previous step's counter, if any. Where it stayed 0, this step has nothing to do.
  const std::int32_t* previous_changes = nullptr;
};

class Lloyd {
 public:
  /// `magnitudes` bounds the absolute values in each dimension. All centres start at infinity.
  Lloyd(Context& context, View<const float, 2> points, Index clusters,
        const std::vector<float>& magnitudes);

  /// Assigns points to their nearest centres, then moves each centre that has members to their
  /// mean.
  void step(Context& context, const LloydStep& step) const;
  const LloydViews& views() const { return views_; }

 private:
  Array<float, 2> centres_;
  Array<std::int32_t, 1> labels_;
  Array<std::int32_t, 1> counters_;
  Array<std::int64_t, 2> sums_;
  Array<double, 1> scales_;
  LloydViews views_;
};

struct LloydPlan {
  static constexpr int threads = 256;
  static constexpr int points_per_warp = 4;
  static constexpr int blocks_per_multiprocessor = 3;

  static LaunchPlan make(Index points, const DeviceLimits& limits) {
    const Index blocks = divide_up(points, threads / warp_size * points_per_warp);
    return {{"kmeans", "lloyd_step"},
            {smaller(blocks, Index{blocks_per_multiprocessor} * limits.multiprocessors), 1, 1},
            {threads, 1}};
  }
};

namespace cpu {
void lloyd_step(Context& context, const LloydViews& views, const LloydStep& step);
}
namespace cuda {
void lloyd_step(Context& context, const LloydViews& views, const LloydStep& step);
}

}  // namespace damascene::detail
