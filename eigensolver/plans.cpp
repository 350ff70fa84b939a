#include "plans.hpp"

namespace damascene::detail {
namespace {

constexpr const char* stage = "eigensolver";

}  // namespace

StencilPlan plan_stencil(const Shape<2>& size, int width, const DeviceLimits& limits) {
  StencilLayout layout{StencilLayout::max_warps, StencilLayout::max_columns};
  while (width % layout.columns != 0) layout.columns -= block_step;
  while (layout.warps > 1 && layout.bytes() > limits.shared_per_block) layout.warps /= 2;
  // The blocks that share a tile's weights are neighbours in the grid, so they share them
  // in the cache.
  const Index blocks = width / layout.columns * divide_up(size[1], StencilLayout::pixels_across) *
                       divide_up(size[0], layout.rows());
  const LaunchPlan launch{
      {stage, "stencil_product"}, {blocks, 1, 1}, {warp_size, layout.warps}, layout.bytes()};
  require_fit(launch, limits);
  return {layout, launch};
}

RecurrencePlan plan_recurrence(const SparseView& matrix, int width, const DeviceLimits& limits) {
  // The kernel takes at most half of the shared memory, because x needs the rest as L1 cache.
  const auto room = static_cast<Index>(limits.shared_per_block / 2 / sizeof(SparseEntry));
  const Index threads = matrix.nodes * (width / quad_floats);
  const Index blocks =
      smaller(divide_up(threads, RecurrenceLayout::max_threads / 4), limits.multiprocessors);
  if (!limits.cooperative_launches || matrix.entry_count > blocks * room) {
    constexpr Index block_threads = RecurrenceLayout::max_threads / 4, most_entries = 4096;
    const Index rows = larger(block_threads / (width / quad_floats), 1);
    const RecurrenceLayout layout{static_cast<unsigned>(rows),
                                  static_cast<unsigned>(smaller(room, most_entries)), true};
    return {layout,
            {.name = {stage, "sparse_step"},
             .grid = {divide_up(matrix.nodes, rows), 1, 1},
             .block = {round_up(rows * (width / quad_floats), warp_size), 1},
             .shared_bytes = layout.bytes()}};
  }
  const Index rows = smaller(2 * divide_up(matrix.nodes, blocks), room / 8);
  const Index entries = smaller(2 * divide_up(matrix.entry_count, blocks), room - rows);
  const RecurrenceLayout layout{static_cast<unsigned>(rows), static_cast<unsigned>(entries)};
  const LaunchPlan launch{.name = {stage, "sparse_recurrence"},
                          .grid = {blocks, 1, 1},
                          .block = {RecurrenceLayout::max_threads, 1},
                          .shared_bytes = layout.bytes(),
                          .cooperative = true};
  require_fit(launch, limits);
  return {layout, launch};
}

std::optional<BandPlan> plan_bands(const SparseView& matrix, int width,
                                   const DeviceLimits& limits) {
  constexpr Index threads = BandLayout::threads, usual_links = 9, largest_window = 4096;
  constexpr Index least_row_cost = 4;
  const int parts = width / quad_floats / BandLayout::quads;
  const Index bands =
      smaller<Index>(limits.multiprocessors / parts, divide_up(matrix.nodes, warp_size));
  const Index window = round_up(threads + 5 * matrix.bandwidth, 2);
  const Index spare_threads = bands * (threads - 2) - matrix.nodes;
  if (matrix.bandwidth == 0 || !limits.cooperative_launches || spare_threads <= 0 ||
      window > largest_window)
    return {};
  // With this cost, even a band of short rows has a thread for each.
  const Index row_cost =
      larger<Index>((matrix.entry_count - (usual_links - 1) * bands * threads) / spare_threads + 1,
                    least_row_cost);
  BandLayout layout{static_cast<int>(bands), static_cast<int>(row_cost), static_cast<int>(window),
                    0};
  const auto room = static_cast<Index>(limits.shared_per_block);
  layout.spilled_links = static_cast<int>(
      smaller((room - static_cast<Index>(layout.bytes())) / Index{sizeof(SparseEntry)},
              matrix.entry_count / bands));
  if (layout.spilled_links < 0) return {};
  return BandPlan{layout,
                  {.name = {stage, "band_recurrence"},
                   .grid = {bands * parts, 1, 1},
                   .block = {threads, 1},
                   .shared_bytes = layout.bytes(),
                   .cooperative = true}};
}

GramPlan plan_gram(const GramProblem& problem, const DeviceLimits& limits) {
  constexpr int least_rows = GramLayout::warps / 2 * GramLayout::rows_per_warp;
  GramLayout layout{problem.width, problem.block_count, 4 * least_rows};
  while (layout.rows > least_rows && layout.bytes() > limits.shared_per_block)
    layout.rows -= least_rows;
  const Index blocks = smaller(divide_up(problem.nodes, layout.rows), limits.multiprocessors);
  const LaunchPlan launch{
      {stage, "partial_gram"}, {blocks, 1, 1}, {GramLayout::threads, 1}, layout.bytes()};
  require_fit(launch, limits);
  return {layout, launch};
}

CombinePlan plan_combine(const CombineProblem& problem, const DeviceLimits& limits) {
  CombineLayout layout{problem.width, problem.input_count, problem.output_count,
                       CombineLayout::max_warps};
  while (layout.warps > 1 && layout.bytes() > limits.shared_per_block) --layout.warps;
  const Index blocks = smaller(divide_up(problem.nodes, Index{warp_size} * layout.warps),
                               Index{2} * limits.multiprocessors);
  const LaunchPlan launch{
      {stage, "combine_blocks"}, {blocks, 1, 1}, {warp_size, layout.warps}, layout.bytes()};
  require_fit(launch, limits);
  return {layout, launch};
}

}  // namespace damascene::detail
