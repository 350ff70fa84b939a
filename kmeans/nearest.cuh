#pragma once
#include "core/launch.cuh"
#include "lloyd_plan.hpp"

namespace damascene::detail::cuda {

static_assert(centre_batch == 2 * warp_size && points_per_warp == 4);

/// A warp finds the nearest centres of four points. Each lane takes two centres of a batch.
class NearestCentres {
 public:
  static constexpr int lanes_per_point = warp_size / points_per_warp;

  using Key = unsigned long long;  ///< A `Key` holds a distance's bits above a label.
  static __device__ Key key_of(float distance, unsigned label) {
    return Key{__float_as_uint(distance)} << 32 | label;
  }

  __device__ void add_dimension(float4 points, float2 centres) {
    const float values[points_per_warp] = {points.x, points.y, points.z, points.w};
    DAMASCENE_UNROLL
    for (int i = 0; i < points_per_warp; ++i) {
      distances_[i][0] = fmaf(values[i] - centres.x, values[i] - centres.x, distances_[i][0]);
      distances_[i][1] = fmaf(values[i] - centres.y, values[i] - centres.y, distances_[i][1]);
    }
  }

  __device__ void end_batch(int first_centre) {
    DAMASCENE_UNROLL
    for (int i = 0; i < 2 * points_per_warp; ++i) {
      best_[i / 2] =
          min(best_[i / 2], key_of(distances_[i / 2][i % 2], first_centre + 2 * lane() + i % 2));
      distances_[i / 2][i % 2] = 0;
    }
  }

  /// Returns the label of point `lane / lanes_per_point`. The lanes first exchange their candidates
  /// for the other points.
  __device__ int label() const {
    const auto trade = [](Key low, Key high, int distance) {
      const bool keeps_high = (lane() & distance) != 0;
      return min(keeps_high ? high : low,
                 __shfl_xor_sync(full_warp, keeps_high ? low : high, distance));
    };
    Key key = trade(trade(best_[0], best_[2], 16), trade(best_[1], best_[3], 16), 8);
    DAMASCENE_UNROLL
    for (int distance = lanes_per_point / 2; distance > 0; distance /= 2)
      key = trade(key, key, distance);
    return static_cast<int>(key & 0xffffffffU);
  }

  static __device__ int lane() { return threadIdx.x % warp_size; }

 private:
  float distances_[points_per_warp][2] = {};
  Key best_[points_per_warp] = {~0ULL, ~0ULL, ~0ULL, ~0ULL};
};

}  // namespace damascene::detail::cuda
