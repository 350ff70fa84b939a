// A centre c scores |c|^2 - 2 x.c for a point x, both measured from the middle of the points. The
// point keeps its label if its own centre's score is the lowest by more than rounding can explain.
#include "core/for_each.cuh"
#include "core/tensor_cores.cuh"
#include "sieve.hpp"

namespace damascene::detail::cuda {
namespace {

constexpr int sieve_threads = 128;
/// Tensor cores take the vectors in groups, and their dimensions in steps.
constexpr int group = 8, step_dimensions = 16;
constexpr int warp_groups = warp_size / group, batch_groups = centre_batch / group;
/// Scaled points stay below a quarter of this. A centre beyond it leaves every point in doubt.
constexpr float farthest = 0x1p13F;
/// Rounding to float16 moves a score by at most this fraction of |x| |c|.
constexpr float product_error = 2.01F * 0x1p-10F;

/// All rounding in float32, also that of the exact distances, is less than this fraction of
/// |x|^2 + |c|^2.
constexpr float norm_error(Index dimensions) {
  return static_cast<float>(dimensions + 8) * 0x1p-21F;
}

struct MeanOfSample {
  static constexpr KernelName name{"kmeans", "mean_of_sample"};
  static constexpr int size = 64;
  View<const float, 2> points;
  View<float, 1> mean;

  __device__ void operator()(Index /*plane*/, Index /*y*/, Index dimension) const {
    float sum = 0;
#pragma unroll 16
    for (Index i = 0; i < size; ++i) sum += points(i * points.shape(0) / size, dimension);
    mean(dimension) = sum / size;
  }
};

/// The halves are [group][step][lane]. A length is raised by what subnormal halves can lose.
struct RoundedView {
  uint2* halves;
  float2* norms_and_lengths;
  int steps;

  __device__ uint2& at(Index group_index, int step) const {
    return halves[(group_index * steps + step) * warp_size + threadIdx.x % warp_size];
  }
};

template <class Rounded>
RoundedView view_of(const Rounded& rounded) {
  return {reinterpret_cast<uint2*>(rounded.halves.data()),
          reinterpret_cast<float2*>(rounded.norms_and_lengths.data()),
          static_cast<int>(rounded.halves.shape(1) / step_dimensions)};
}

template <class Combine>
__device__ float across_row(float value, const Combine& combine) {
  value = combine(value, __shfl_xor_sync(full_warp, value, 1));
  return combine(value, __shfl_xor_sync(full_warp, value, 2));
}

/// A warp rounds a group. The last vector fills the groups that are left.
__global__ void __launch_bounds__(sieve_threads)
    round_vectors(View<const float, 2> vectors, const float* origin, float scale, float factor,
                  RoundedView rounded) {
  const auto [count, dimensions] = vectors.shape();
  const Index vector = (Index{blockIdx.x} * sieve_threads + threadIdx.x) / 4;
  const Index source = min(vector, count - 1);
  float norm = 0, largest = 0;
#pragma unroll 4
  for (int step = 0; step < rounded.steps; ++step) {
    float values[4];
    DAMASCENE_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int dimension = step * step_dimensions + threadIdx.x % 4 * 4 + i;
      values[i] =
          dimension < dimensions ? (vectors(source, dimension) - origin[dimension]) * scale : 0;
      norm += values[i] * values[i];
      largest = fmaxf(largest, fabsf(values[i]));
    }
    rounded.at(vector / group, step) = {as_halves(factor * values[0], factor * values[1]),
                                        as_halves(factor * values[2], factor * values[3])};
  }
  norm = across_row(norm, [](float a, float b) { return a + b; });
  largest = across_row(largest, [](float a, float b) { return fmaxf(a, b); });
  float2 sizes{norm, sqrtf(norm) + 0x1p-14F * sqrtf(static_cast<float>(dimensions))};
  // Unused centres lie at infinity, and never win.
  if (largest > farthest) sizes = {isinf(vectors(source, 0)) ? INFINITY : -INFINITY, 0};
  if (threadIdx.x % 4 == 0) rounded.norms_and_lengths[vector] = sizes;
}

struct SieveProblem {
  RoundedView points, centres;
  const std::int32_t* labels;
  Index count;
  int padded_clusters;
  float norm_error;
  const std::int32_t* has_ended;
  PointList doubtful;
};

/// A warp takes 32 points. Its lanes hold a lower bound for each score.
__global__ void __launch_bounds__(sieve_threads, 4)
    sift_points(const __grid_constant__ SieveProblem problem) {
  if (*problem.has_ended != 0) return;
  const int lane = threadIdx.x % warp_size, row = lane / 4, pair = lane % 4;
  const Index first = Index{blockIdx.x} * sieve_threads + threadIdx.x - lane;
  int labels[warp_groups];
  float errors[warp_groups], own[warp_groups], others[warp_groups];
  DAMASCENE_UNROLL
  for (int i = 0; i < warp_groups; ++i) {
    const Index point = first + i * group + row;
    labels[i] = problem.labels[min(point, problem.count - 1)];
    errors[i] = product_error * problem.points.norms_and_lengths[point].y;
    own[i] = others[i] = INFINITY;
  }

  for (int batch = 0; batch < problem.padded_clusters; batch += centre_batch) {
    float scores[warp_groups / 2][batch_groups][4];
    DAMASCENE_UNROLL
    for (int j = 0; j < 2 * batch_groups; ++j) {
      const float2 centre =
          __ldg(problem.centres.norms_and_lengths + batch + j / 2 * group + 2 * pair + j % 2);
      DAMASCENE_UNROLL
      for (int i = 0; i < warp_groups; ++i)
        scores[i / 2][j / 2][i % 2 * 2 + j % 2] =
            (1 - problem.norm_error) * centre.x - errors[i] * centre.y;
    }
#pragma unroll 2
    for (int step = 0; step < problem.points.steps; ++step) {
      uint2 points[warp_groups];
      DAMASCENE_UNROLL
      for (int i = 0; i < warp_groups; ++i)
        points[i] = __ldg(&problem.points.at(first / group + i, step));
      DAMASCENE_UNROLL
      for (int j = 0; j < batch_groups; ++j) {
        const uint2 centres = __ldg(&problem.centres.at(batch / group + j, step));
        DAMASCENE_UNROLL
        for (int i = 0; i < warp_groups; i += 2)
          multiply_add({points[i].x, points[i + 1].x, points[i].y, points[i + 1].y}, centres,
                       scores[i / 2][j]);
      }
    }
    DAMASCENE_UNROLL
    for (int i = 0; i < warp_groups; ++i) {
      const int own_column = labels[i] - batch - 2 * pair;
      DAMASCENE_UNROLL
      for (int j = 0; j < 2 * batch_groups; ++j) {
        const float score = scores[i / 2][j / 2][i % 2 * 2 + j % 2];
        const bool is_own = own_column == j / 2 * group + j % 2;
        own[i] = is_own ? score : own[i];
        others[i] = is_own ? others[i] : fminf(others[i], score);
      }
    }
  }

  // The four lanes of a row each decide one of its points.
  const auto least = [](float a, float b) { return fminf(a, b); };
  float lead = 0;
  DAMASCENE_UNROLL
  for (int i = 0; i < warp_groups; ++i) {
    const float difference = across_row(others[i], least) - across_row(own[i], least);
    if (i == pair) lead = difference;
  }
  const Index point = first + pair * group + row;
  bool is_doubtful = point < problem.count;
  if (is_doubtful && problem.labels[point] >= 0) {
    const float2 x = problem.points.norms_and_lengths[point];
    const float2 c = problem.centres.norms_and_lengths[problem.labels[point]];
    is_doubtful = !(lead > 2 * (problem.norm_error * (x.x + c.x) + product_error * x.y * c.y));
  }
  const unsigned doubtful = __ballot_sync(full_warp, is_doubtful);
  int place = lane == 0 && doubtful != 0 ? atomicAdd(problem.doubtful.count, __popc(doubtful)) : 0;
  place = __shfl_sync(full_warp, place, 0) + __popc(doubtful & ((1U << lane) - 1));
  if (is_doubtful) problem.doubtful.indices[place] = static_cast<std::int32_t>(point);
}

}  // namespace

Sieve::Rounded::Rounded(Context& context, Index count, Index dimensions)
    : halves(context, {count, round_up(dimensions, step_dimensions)}),
      norms_and_lengths(context, {count, 2}) {}

Sieve::Sieve(Context& context, const LloydViews& views, const LloydRound& round)
    : views_(views),
      count_(round.points),
      origin_(context, {views.points.shape(1)}),
      points_(context, round_up(count_, sieve_threads), origin_.size()),
      centres_(context, views.centres.shape(1), origin_.size()),
      indices_(context, {count_}),
      counts_(zeros<std::int32_t, 1>(context, round.changes.shape())) {
  cuda::for_each(context, {1, 1, origin_.size()}, MeanOfSample{views.points, origin_});
  round_to_halves(context, views.points, 1, points_);
}

void Sieve::round_to_halves(Context& context, View<const float, 2> vectors, float factor,
                            const Rounded& rounded) const {
  // A greater scale would see differences whose squares the exact distances lose.
  const float scale = std::ldexp(1.0F, 9 - std::ilogb(max(views_.magnitude, 0x1p-32F)));
  const Index blocks = rounded.halves.shape(0) * 4 / sieve_threads;
  launch(context, {{"kmeans", "round_vectors"}, {blocks, 1, 1}, {sieve_threads, 1}}, round_vectors,
         vectors, origin_.data(), scale, factor, view_of(rounded));
}

PointList Sieve::sift(Context& context, Index iteration, const std::int32_t* has_ended) const {
  round_to_halves(context, transposed(views_.centres), -2, centres_);
  const PointList doubtful{indices_.data(), counts_.data() + iteration};
  const SieveProblem problem{.points = view_of(points_),
                             .centres = view_of(centres_),
                             .labels = views_.labels.data(),
                             .count = count_,
                             .padded_clusters = static_cast<int>(views_.centres.shape(1)),
                             .norm_error = norm_error(origin_.size()),
                             .has_ended = has_ended,
                             .doubtful = doubtful};
  launch(context,
         {{"kmeans", "sift_points"}, {divide_up(count_, sieve_threads), 1, 1}, {sieve_threads, 1}},
         sift_points, problem);
  return doubtful;
}

}  // namespace damascene::detail::cuda
