// The solver's launches and their shared-memory layouts.
#pragma once
#include "core/launch_plan.hpp"
#include "eigensolver/block_algebra.hpp"
#include "eigensolver/sparse.hpp"
#include "eigensolver/stencil.hpp"

namespace damascene::detail {

inline constexpr int quad_floats = 4;
inline constexpr int quad_bytes = quad_floats * sizeof(float);
/// Wider blocks go to cuBLAS, whose products are then large enough to be efficient.
inline constexpr int widest_own_block = 32;

/// A tile of x with its halo, for eight of the block's columns: [quad][row][column].
struct StencilLayout {
  static constexpr int pitch = warp_size + 2 * stencil_radius;
  static constexpr int max_warps = 4;
  static constexpr int quads = block_step / quad_floats;

  int warps;

  constexpr int rows() const { return warps * stencil_rows; }
  constexpr int tile_rows() const { return rows() + 2 * stencil_radius; }
  constexpr int tile_pixels() const { return tile_rows() * pitch; }
  constexpr int tile_at() const { return 0; }
  constexpr std::size_t bytes() const { return std::size_t{quad_bytes} * quads * tile_pixels(); }
};

struct StencilPlan {
  StencilLayout layout;
  LaunchPlan launch;
};

StencilPlan plan_stencil(const Shape<2>& size, int width, const DeviceLimits& limits);

/// The first entries of each of a block's nodes.
struct RecurrenceLayout {
  static constexpr int max_threads = 768;

  unsigned nodes;
  unsigned entries_per_node;  ///< Odd, so that neighbouring nodes' entries lie in different banks.

  constexpr int entries_at(unsigned slot) const {
    return static_cast<int>(sizeof(SparseEntry) * entries_per_node * slot);
  }
  constexpr std::size_t bytes() const { return entries_at(nodes); }
};

struct RecurrencePlan {
  RecurrenceLayout layout;
  LaunchPlan launch;
};

/// At most one block per multiprocessor, so that all can wait for each other between steps.
RecurrencePlan plan_recurrence(Index nodes, int width, const DeviceLimits& limits);

/// A slab of each block's rows: [block][row][column].
struct GramLayout {
  static constexpr int threads = 256;
  static constexpr int rows = 64;
  static constexpr int tile_side = 8;

  int width;
  int blocks;
  int threads_per_tile;  ///< They take turns at the slab's rows.

  /// In floats. Four rows in a run then start in different banks.
  constexpr int pitch() const { return width | 8; }
  constexpr int block_at(int block) const { return block * rows * pitch() * int{sizeof(float)}; }
  constexpr std::size_t bytes() const { return block_at(blocks); }
};

struct GramPlan {
  GramLayout layout;
  LaunchPlan launch;
};

GramPlan plan_gram(const GramProblem& problem, const DeviceLimits& limits);

/// The coefficients, as in global memory.
struct CombineLayout {
  static constexpr int threads = 128;

  int coefficients;

  constexpr int coefficients_at() const { return 0; }
  constexpr std::size_t bytes() const { return sizeof(float) * coefficients; }
};

struct CombinePlan {
  CombineLayout layout;
  LaunchPlan launch;
};

CombinePlan plan_combine(const CombineProblem& problem, const DeviceLimits& limits);

}  // namespace damascene::detail
