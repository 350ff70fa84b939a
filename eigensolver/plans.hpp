// This header plans the solver's launches and their shared-memory layouts.
#pragma once
#include "block_algebra.hpp"
#include "core/launch_plan.hpp"
#include "sparse.hpp"
#include "stencil.hpp"

namespace damascene::detail {

inline constexpr int quad_floats = 4;

/// Wider blocks go to cuBLAS, whose products are then large enough to be efficient.
inline constexpr int max_width_without_cublas = 32;

/// Returns a pitch, in floats, at which four consecutive rows start in different banks.
constexpr int spread_pitch(int columns) {
  return columns | 8;
}

/// `StencilLayout` places a tile of x with its halo in shared memory, as [row][pixel][column].
struct StencilLayout {
  static constexpr int pixels_across = warp_size / 2;
  static constexpr int tile_width = pixels_across + 2 * stencil_radius;
  static constexpr int max_warps = 4;
  static constexpr int max_columns = 3 * block_step;

  int warps;
  int columns;  ///< A block of vectors with more columns is taken in parts.

  constexpr int rows() const { return warps * stencil_rows; }
  constexpr int tile_rows() const { return rows() + 2 * stencil_radius; }
  constexpr int tile_at() const { return 0; }
  constexpr std::size_t bytes() const {
    return sizeof(float) * tile_rows() * tile_width * spread_pitch(columns);
  }
};

struct StencilPlan {
  StencilLayout layout;
  LaunchPlan launch;
};

StencilPlan plan_stencil(const Shape<2>& size, int width, const DeviceLimits& limits);

/// `RecurrenceLayout` caches a thread block's first rows, and their entries, in shared memory.
struct RecurrenceLayout {
  static constexpr int max_threads = 1024;
  /// The blocks get equal shares of the entries, where each row counts as this many more.
  static constexpr int row_cost = 20;

  unsigned rows;
  unsigned entries;
  /// A matrix that does not fit on the chip takes a launch for each step, and `rows` for each
  /// block.
  bool is_streamed = false;

  constexpr int rows_at() const { return 0; }
  constexpr int entries_at() const { return static_cast<int>(sizeof(SparseRow) * rows); }
  constexpr std::size_t bytes() const { return entries_at() + sizeof(SparseEntry) * entries; }
};

struct RecurrencePlan {
  RecurrenceLayout layout;
  LaunchPlan launch;
};

/// Unless the matrix is streamed, this plans at most one block per multiprocessor, so that the grid
/// can synchronise between steps.
RecurrencePlan plan_recurrence(const SparseView& matrix, int width, int steps,
                               const DeviceLimits& limits);

/// `GramLayout` places prefetched slabs of rows in shared memory, as [stage][block][row][column].
/// At the end, each warp's partial Gram matrix overwrites them.
struct GramLayout {
  /// The pairs share these evenly, and any that remain only fetch.
  static constexpr int warps = 12;
  static constexpr int threads = warps * warp_size;
  static constexpr int rows_per_warp = 4;
  static constexpr int stages = 3;

  int width;
  int blocks;
  int rows;

  constexpr int slab_at(int stage, int block) const {
    return (stage * blocks + block) * rows * spread_pitch(width) * int{sizeof(float)};
  }
  constexpr int warp_sums_at() const { return 0; }
  constexpr std::size_t bytes() const {
    return max(sizeof(float) * warps * width * width, slab_at(stages, 0));
  }
};

struct GramPlan {
  GramLayout layout;
  LaunchPlan launch;
};

GramPlan plan_gram(const GramProblem& problem, const DeviceLimits& limits);

/// `CombineLayout` places the coefficients, laid out as in global memory, and then each warp's
/// nodes, as [warp][input][node][column].
struct CombineLayout {
  static constexpr int max_warps = 4;

  int width;
  int inputs;
  int outputs;
  int warps;

  /// Returns a pitch, in floats, at which eight consecutive nodes start in different banks.
  static constexpr int pitch(int width) { return width + quad_floats; }
  constexpr int coefficients() const { return inputs * outputs * width * width; }
  constexpr int coefficients_at() const { return 0; }
  constexpr int tile_at(int warp, int input) const {
    return (coefficients() + (warp * inputs + input) * warp_size * pitch(width)) *
           int{sizeof(float)};
  }
  constexpr std::size_t bytes() const { return tile_at(warps, 0); }
};

struct CombinePlan {
  CombineLayout layout;
  LaunchPlan launch;
};

CombinePlan plan_combine(const CombineProblem& problem, const DeviceLimits& limits);

}  // namespace damascene::detail
