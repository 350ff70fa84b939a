// These Lloyd iterations never synchronise with the host. `kmeans` and the textons loop over them.
#pragma once
#include <cstdint>
#include <vector>

#include <damascene/array.hpp>

#include "core/launch_plan.hpp"
#include "core/portable.hpp"

namespace damascene::detail {

/// Kernels compare a point with this many centres at a time.
inline constexpr int centre_batch = 64;

template <class T>
View<T, 2> transposed(View<T, 2> matrix) {
  return {matrix.data(),
          {matrix.shape(1), matrix.shape(0)},
          {matrix.stride(1), matrix.stride(0)},
          matrix.memory()};
}

struct LloydViews {
  View<const float, 2> points;
  /// The centres are [dimension][cluster], padded with infinities to a multiple of `centre_batch`.
  View<float, 2> centres;
  View<std::int32_t, 1> labels;  ///< A label is -1 until its point is first assigned.
  View<std::int32_t, 1> sizes;
  /// The sums are [cluster][dimension], in fixed point. Integer sums are exact in any order, so
  /// runs repeat, and an iteration touches only the points whose label changed.
  View<std::int64_t, 2> sums;
  const double* scales;  ///< `scales` gives each dimension's fixed-point units per unit.
  /// The GPU's scratch has an entry for each sum and size, and is zero between rounds.
  std::int64_t* scratch;
  float magnitude;  ///< No coordinate of a point is greater in magnitude.

  DAMASCENE_PORTABLE std::int64_t fixed_point(Index point, Index dimension) const {
    return llrint(points(point, dimension) * scales[dimension]);
  }

  static DAMASCENE_PORTABLE float mean(std::int64_t sum, std::int32_t size, double scale) {
    return static_cast<float>(static_cast<double>(sum) / (scale * size));
  }
};

/// A `LloydRound` iterates until no label changes, a watched cluster is empty or `changes` is full.
struct LloydRound {
  Index points = 0;  ///< Only this many leading points take part.
  /// `changes` has a zeroed counter for each iteration that may run, in the context's memory.
  View<std::int32_t, 1> changes;
  Index watched_clusters = 0;  ///< This many leading clusters are watched.
  /// A GPU may keep a rounded copy of the points, which `Lloyd::bytes` leaves out.
  bool may_copy_points = false;
};

class Lloyd {
 public:
  /// `magnitudes` bounds the absolute values in each dimension. All centres start at infinity.
  Lloyd(Context& context, View<const float, 2> points, Index clusters,
        const std::vector<float>& magnitudes);

  /// Returns the most memory that an instance and its iterations hold.
  static Index bytes(Index points, Index dimensions, Index clusters);

  /// An iteration assigns points to their nearest centres, then moves each centre that has members
  /// to their mean.
  void iterate(Context& context, const LloydRound& round) const;
  /// Runs a round for each row of `changes`, on leading points whose number doubles until all take
  /// part. Before each round, the empty clusters' centres move onto its first new points.
  void iterate_on_doubling_sample(Context& context, View<std::int32_t, 2> changes) const;
  const LloydViews& views() const { return views_; }

 private:
  Array<float, 2> centres_;
  Array<std::int32_t, 1> labels_;
  Array<std::int32_t, 1> sizes_;
  Array<std::int64_t, 2> sums_;
  Array<double, 1> scales_;
  Array<std::int64_t, 1> scratch_;
  LloydViews views_;
};

/// Does the work of `iterate_on_doubling_sample` with one `run_round` after another.
void run_round_by_round(Context& context, const LloydViews& views, View<std::int32_t, 2> changes);

namespace cpu {
Index round_bytes(Index points);
constexpr auto run_doubling_rounds = run_round_by_round;
void run_round(Context& context, const LloydViews& views, const LloydRound& round);
}  // namespace cpu
namespace cuda {
void run_round(Context& context, const LloydViews& views, const LloydRound& round);
void run_doubling_rounds(Context& context, const LloydViews& views, View<std::int32_t, 2> changes);
}  // namespace cuda

}  // namespace damascene::detail
