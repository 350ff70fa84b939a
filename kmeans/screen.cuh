// Tensor cores score every centre c for a point x as |c|^2 - 2 x.c, from values rounded to float16.
// Where one centre wins by more than rounding can explain, it is the one that exact distances give.
#pragma once
#include "core/launch.cuh"
#include "core/tensor_cores.cuh"
#include "lloyd_plan.hpp"

namespace damascene::detail::cuda {

class Screen {
 public:
  static constexpr int doubtful = -1;

  /// `magnitude` bounds the block's coordinates.
  __device__ Screen(const ResidentLayout& layout, float magnitude)
      : layout_(layout),
        steps_(divide_up(layout.dimensions, tile)),
        // Coordinates stay below 2^9, and so points shorter than 2^13.
        scale_(ldexpf(1, 8 - ilogbf(fminf(fmaxf(magnitude, 0x1p-32F), 0x1p100F)))) {}

  /// All threads must call this, and then wait for each other.
  __device__ void round_centres() const {
    for (int first = threadIdx.x / warp_size * 8; first < layout_.padded_clusters();
         first += blockDim.x / warp_size * 8) {
      const float* centre = shared_at<float>(layout_.centres_at()) + first + row();
      float norm = 0;
      for (int step = 0; step < steps_; ++step) read(centre, layout_.centre_pitch(), step, 1, norm);
      norm = sum_of_row(norm);
      const bool is_far = !(norm < far_norm);
      if (pair() == 0) norms()[first + row()] = is_far ? INFINITY : norm;
      for (int step = 0; step < steps_; ++step)
        rounded(first, step) =
            is_far ? uint2{} : read(centre, layout_.centre_pitch(), step, 1, norm);
    }
  }

  /// A warp screens a tile of points, and calls `decide(slot, label or doubtful)` once for each.
  template <class Decide>
  __device__ void label_tile(int first_slot, const Decide& decide) const {
    const float* point = shared_at<float>(layout_.points_at()) + first_slot + row();
    Leaders leaders[2];
    float lengths[2];
    for (int first = 0; first < layout_.clusters; first += centre_batch) {
      float scores[centre_batch / 8][4];
      DAMASCENE_UNROLL
      for (int i = 0; i < centre_batch / 4; ++i) {
        // A far centre's true score is at least half of `far_norm`.
        const float norm = norms()[first + i / 2 * 8 + 2 * pair() + i % 2];
        scores[i / 2][i % 2] = scores[i / 2][i % 2 + 2] =
            norm < far_norm ? (1 - error) * norm : far_norm / 2;
      }
      lengths[0] = lengths[1] = 0;
      for (int step = 0; step < steps_; ++step) {
        const uint2 upper = read(point, layout_.point_pitch(), step, -2, lengths[0]);
        const uint2 lower = read(point + 8, layout_.point_pitch(), step, -2, lengths[1]);
        DAMASCENE_UNROLL
        for (int i = 0; i < centre_batch / 8; ++i)
          multiply_add({upper.x, lower.x, upper.y, lower.y}, rounded(first + 8 * i, step),
                       scores[i]);
      }
      DAMASCENE_UNROLL
      for (int i = 0; i < centre_batch / 2; ++i) {
        const unsigned label = first + 2 * pair() + i / 4 * 8 + i % 2;
        leaders[i / 2 % 2].add(
            __uint_as_float((__float_as_uint(scores[i / 4][i % 4]) & ~label_mask) | label));
      }
    }
    DAMASCENE_UNROLL
    for (int i = 0; i < 2; ++i) {
      leaders[i].merge_row();
      lengths[i] = sum_of_row(lengths[i]);
    }
    if (pair() >= 2) return;
    const Leaders own = pair() == 0 ? leaders[0] : leaders[1];
    const int label = __float_as_uint(own.best) & label_mask;
    const float margin =
        2 * error * ((pair() == 0 ? lengths[0] : lengths[1]) + norms()[label]) + subnormal_error;
    decide(first_slot + row() + 8 * pair(), own.second - own.best > margin ? label : doubtful);
  }

 private:
  static constexpr int tile = ResidentLayout::tile;
  static constexpr unsigned label_mask = ResidentLayout::max_screened - 1;
  /// A score is off by at most this fraction of |x|^2 + |c|^2: 2^-10 for float16, and the rest for
  /// the sums, the label in its lowest bits and the exact distance's own rounding.
  static constexpr float error = 1.25F * 0x1p-10F;
  static constexpr float subnormal_error = 0x1p-24F;
  static constexpr float far_norm = 0x1p30F;

  /// `Leaders` keeps the two lowest scores.
  struct Leaders {
    float best = INFINITY, second = INFINITY;

    __device__ void add(float score) {
      second = fminf(second, fmaxf(best, score));
      best = fminf(best, score);
    }
    __device__ void merge_row() {
      DAMASCENE_UNROLL
      for (int distance = 1; distance <= 2; distance *= 2) {
        second = fminf(second, __shfl_xor_sync(full_warp, second, distance));
        add(__shfl_xor_sync(full_warp, best, distance));
      }
    }
  };

  /// Returns this lane's four coordinates of a step, times `factor`, and adds their squares to
  /// `norm`.
  __device__ uint2 read(const float* vector, int pitch, int step, float factor, float& norm) const {
    float values[4];
    DAMASCENE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int dimension = step * tile + 2 * pair() + i / 2 * 8 + i % 2;
      values[i] = dimension < layout_.dimensions ? vector[dimension * pitch] * scale_ : 0;
      norm += values[i] * values[i];
    }
    return {as_small_halves(factor * values[0], factor * values[1]),
            as_small_halves(factor * values[2], factor * values[3])};
  }

  static __device__ float sum_of_row(float value) {
    value += __shfl_xor_sync(full_warp, value, 1);
    return value + __shfl_xor_sync(full_warp, value, 2);
  }
  static __device__ int row() { return threadIdx.x % warp_size / 4; }
  static __device__ int pair() { return threadIdx.x % 4; }
  __device__ float* norms() const { return shared_at<float>(layout_.norms_at()); }
  __device__ uint2& rounded(int first_centre, int step) const {
    return shared_at<uint2>(
        layout_.rounded_centres_at())[(step * layout_.padded_clusters() + first_centre) * 4 +
                                      threadIdx.x % warp_size];
  }

  const ResidentLayout& layout_;
  int steps_;
  float scale_;
};

}  // namespace damascene::detail::cuda
