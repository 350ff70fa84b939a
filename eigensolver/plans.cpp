#include "eigensolver/plans.hpp"

#include <bit>

namespace damascene::detail {
namespace {

constexpr const char* stage = "eigensolver";

}  // namespace

StencilPlan plan_stencil(const Shape<2>& size, int width, const DeviceLimits& limits) {
  StencilLayout layout{StencilLayout::max_warps};
  while (layout.warps > 1 && layout.bytes() > limits.shared_per_block) layout.warps /= 2;
  // The blocks that share a tile's weights are neighbours in the grid, so they meet in the cache.
  const Index blocks =
      width / block_step * divide_up(size[1], warp_size) * divide_up(size[0], layout.rows());
  const LaunchPlan launch{
      {stage, "stencil_product"}, {blocks, 1, 1}, {warp_size, layout.warps}, layout.bytes()};
  require_fit(launch, limits);
  return {layout, launch};
}

RecurrencePlan plan_recurrence(Index nodes, int width, const DeviceLimits& limits) {
  constexpr std::size_t longest_usual_row = 65;
  const int quads = width / quad_floats;
  const Index block_nodes = smaller(larger(divide_up(nodes, limits.multiprocessors), 8),
                                    RecurrenceLayout::max_threads / quads);
  const std::size_t entries =
      smaller(limits.shared_per_block / sizeof(SparseEntry) / block_nodes, longest_usual_row);
  const RecurrenceLayout layout{static_cast<unsigned>(block_nodes),
                                static_cast<unsigned>(entries - 1) | 1};
  const LaunchPlan launch{
      .name = {stage, "sparse_recurrence"},
      .grid = {smaller(divide_up(nodes, block_nodes), limits.multiprocessors), 1, 1},
      .block = {round_up(block_nodes * quads, warp_size), 1},
      .shared_bytes = layout.bytes(),
      .cooperative = limits.cooperative_launches};
  require_fit(launch, limits);
  return {layout, launch};
}

GramPlan plan_gram(const GramProblem& problem, const DeviceLimits& limits) {
  const int tiles_across = problem.width / GramLayout::tile_side;
  const auto per_tile = static_cast<unsigned>(GramLayout::threads /
                                              (problem.pair_count * tiles_across * tiles_across));
  const GramLayout layout{problem.width, problem.block_count,
                          smaller(static_cast<int>(std::bit_floor(per_tile)), warp_size)};
  const Index blocks =
      smaller(divide_up(problem.nodes, GramLayout::rows), Index{2} * limits.multiprocessors);
  const LaunchPlan launch{
      {stage, "partial_gram"}, {blocks, 1, 1}, {GramLayout::threads, 1}, layout.bytes()};
  require_fit(launch, limits);
  return {layout, launch};
}

CombinePlan plan_combine(const CombineProblem& problem, const DeviceLimits& limits) {
  const CombineLayout layout{problem.input_count * problem.output_count * problem.width *
                             problem.width};
  const LaunchPlan launch{{stage, "combine_blocks"},
                          {divide_up(problem.nodes, CombineLayout::threads), 1, 1},
                          {CombineLayout::threads, 1},
                          layout.bytes()};
  require_fit(launch, limits);
  return {layout, launch};
}

}  // namespace damascene::detail
