#include "eigensolver/plans.hpp"

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using namespace detail;

TEST(SolverPlans, FitEveryGpu) {
  for (const DeviceLimits& gpu : known_gpus()) {
    for (int width = block_step; width <= max_width_without_cublas; width += block_step) {
      for (const Index side : {1, 321, 10000}) {
        const StencilPlan stencil = plan_stencil({side, side}, width, gpu);
        EXPECT_EQ(stencil.launch.shared_bytes, stencil.layout.bytes());
        EXPECT_GE(stencil.launch.grid[0] * StencilLayout::pixels_across * stencil.layout.rows() *
                      stencil.layout.columns,
                  side * side * width);

        const GramPlan gram = plan_gram(
            {.nodes = side * side, .width = width, .block_count = 4, .pair_count = 6}, gpu);
        EXPECT_EQ(gram.launch.shared_bytes, gram.layout.bytes());
        EXPECT_EQ(gram.layout.rows % GramLayout::rows_per_warp, 0);

        const CombinePlan combine = plan_combine(
            {.nodes = side * side, .width = width, .input_count = 3, .output_count = 2}, gpu);
        EXPECT_EQ(combine.launch.shared_bytes, combine.layout.bytes());
        EXPECT_EQ(combine.launch.shared_bytes,
                  24 * width * width + 384 * (width + 4) * combine.layout.warps);
      }
    }
  }
}

TEST(SolverPlans, KeepTheRecurrencesBlocksResidentTogether) {
  for (const DeviceLimits& gpu : known_gpus()) {
    for (const auto& [nodes, width] : {std::pair{1, 8}, {1, 288}, {14000, 24}, {10'000'000, 32}}) {
      const LaunchPlan plan =
          plan_recurrence({.nodes = nodes, .entry_count = Index{17} * nodes}, width, 30, gpu)
              .launch;
      EXPECT_NO_THROW(require_fit(plan, gpu));
      EXPECT_TRUE(!plan.cooperative || plan.grid[0] <= gpu.multiprocessors);
      EXPECT_GE(plan.block[0], width / quad_floats);
    }
  }
}

TEST(SolverPlans, ShrinkTheTileAndThenNameTheBytes) {
  EXPECT_EQ(plan_stencil({321, 481}, 24, {"small", 75, 1, 40000, 40000}).layout.warps, 1);
  EXPECT_THAT(
      [] {
        plan_stencil({321, 481}, 24, {"tiny", 75, 1, 16384, 16384});
      },
      testing::ThrowsMessage<DeviceLimit>(
          testing::MatchesRegex("eigensolver: kernel stencil_product .* needs 34944 bytes.*")));
}

}  // namespace
}  // namespace damascene::test
