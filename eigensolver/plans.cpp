#include "plans.hpp"

namespace damascene::detail {

StencilPlan plan_stencil(const Shape<2>& size, int width, const DeviceLimits& limits) {
  StencilLayout layout{StencilLayout::max_warps, StencilLayout::max_columns};
  while (width % layout.columns != 0) layout.columns -= block_step;
  while (layout.warps > 1 && layout.bytes() > limits.shared_per_block) layout.warps /= 2;
  // The blocks that share a tile's weights are neighbours in the grid, so they share them
  // in the cache.
  const Index blocks = width / layout.columns * divide_up(size[1], StencilLayout::pixels_across) *
                       divide_up(size[0], layout.rows());
  const LaunchPlan launch{{eigensolver_stage, "stencil_product"},
                          {blocks, 1, 1},
                          {warp_size, layout.warps},
                          layout.bytes()};
  require_fit(launch, limits);
  return {layout, launch};
}

RecurrencePlan plan_recurrence(const SparseView& matrix, int width, int steps,
                               const DeviceLimits& limits) {
  // The kernel takes at most half of the shared memory, because x needs the rest as L1 cache.
  const auto room = static_cast<Index>(limits.shared_per_block / 2 / sizeof(SparseEntry));
  const Index threads = matrix.nodes * (width / quad_floats);
  const Index blocks =
      min(divide_up(threads, RecurrenceLayout::max_threads / 4), limits.multiprocessors);
  // A display's watchdog ends a kernel that runs for long.
  const bool is_long = matrix.entry_count * width * steps > Index{1} << 32;
  if (!limits.cooperative_launches || is_long || matrix.entry_count > blocks * room) {
    constexpr Index block_threads = RecurrenceLayout::max_threads / 4, max_entries = 4096;
    const Index rows = max(block_threads / (width / quad_floats), 1);
    const RecurrenceLayout layout{static_cast<unsigned>(rows),
                                  static_cast<unsigned>(min(room, max_entries)), true};
    return {layout,
            {.name = {eigensolver_stage, "sparse_step"},
             .grid = {divide_up(matrix.nodes, rows), 1, 1},
             .block = {round_up(rows * (width / quad_floats), warp_size), 1},
             .shared_bytes = layout.bytes()}};
  }
  const Index rows = min(2 * divide_up(matrix.nodes, blocks), room / 8);
  const Index entries = min(2 * divide_up(matrix.entry_count, blocks), room - rows);
  const RecurrenceLayout layout{static_cast<unsigned>(rows), static_cast<unsigned>(entries)};
  const LaunchPlan launch{.name = {eigensolver_stage, "sparse_recurrence"},
                          .grid = {blocks, 1, 1},
                          .block = {RecurrenceLayout::max_threads, 1},
                          .shared_bytes = layout.bytes(),
                          .cooperative = true};
  require_fit(launch, limits);
  return {layout, launch};
}

GramPlan plan_gram(const GramProblem& problem, const DeviceLimits& limits) {
  constexpr int min_rows = GramLayout::warps / 2 * GramLayout::rows_per_warp;
  GramLayout layout{problem.width, problem.block_count, 4 * min_rows};
  while (layout.rows > min_rows && layout.bytes() > limits.shared_per_block)
    layout.rows -= min_rows;
  const Index blocks = min(divide_up(problem.nodes, layout.rows), limits.multiprocessors);
  const LaunchPlan launch{{eigensolver_stage, "partial_gram"},
                          {blocks, 1, 1},
                          {GramLayout::threads, 1},
                          layout.bytes()};
  require_fit(launch, limits);
  return {layout, launch};
}

CombinePlan plan_combine(const CombineProblem& problem, const DeviceLimits& limits) {
  CombineLayout layout{problem.width, problem.input_count, problem.output_count,
                       CombineLayout::max_warps};
  while (layout.warps > 1 && layout.bytes() > limits.shared_per_block) --layout.warps;
  const Index blocks = min(divide_up(problem.nodes, Index{warp_size} * layout.warps),
                           Index{4} * limits.multiprocessors);
  const LaunchPlan launch{{eigensolver_stage, "combine_blocks"},
                          {blocks, 1, 1},
                          {warp_size, layout.warps},
                          layout.bytes()};
  require_fit(launch, limits);
  return {layout, launch};
}

}  // namespace damascene::detail
