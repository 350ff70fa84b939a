#include "eigensolver/plans.hpp"

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using namespace detail;

TEST(SolverPlans, FitEveryCard) {
  for (const DeviceLimits& card : known_cards()) {
    for (int width = block_step; width <= widest_own_block; width += block_step) {
      for (const Index side : {1, 321, 10000}) {
        const StencilPlan stencil = plan_stencil({side, side}, width, card);
        EXPECT_EQ(stencil.launch.shared_bytes, stencil.layout.bytes());
        EXPECT_GE(stencil.launch.grid[0] * warp_size * stencil.layout.rows() * block_step,
                  side * side * width);

        const GramPlan gram = plan_gram(
            {.nodes = side * side, .width = width, .block_count = 4, .pair_count = 6}, card);
        EXPECT_EQ(gram.launch.shared_bytes, gram.layout.bytes());
        EXPECT_THAT(gram.layout.threads_per_tile * 6 * width * width / 64,
                    testing::AllOf(testing::Gt(0), testing::Le(GramLayout::threads)));

        const CombinePlan combine = plan_combine(
            {.nodes = side * side, .width = width, .input_count = 3, .output_count = 2}, card);
        EXPECT_EQ(combine.launch.shared_bytes, 24 * width * width);
      }
    }
  }
}

TEST(SolverPlans, KeepTheRecurrencesBlocksResidentTogether) {
  for (const DeviceLimits& card : known_cards()) {
    for (const auto& [nodes, width] : {std::pair{1, 8}, {1, 288}, {14000, 24}, {10'000'000, 32}}) {
      const LaunchPlan plan = plan_recurrence(nodes, width, card).launch;
      EXPECT_NO_THROW(require_fit(plan, card));
      EXPECT_LE(plan.grid[0], card.multiprocessors);
      EXPECT_GE(plan.grid[0] * plan.block[0], width / quad_floats);
    }
  }
}

TEST(SolverPlans, ShrinkTheTileAndThenNameTheBytes) {
  EXPECT_EQ(plan_stencil({321, 481}, 8, {"small", 75, 1, 20000, 20000}).layout.warps, 1);
  EXPECT_THAT(
      [] {
        plan_stencil({321, 481}, 8, {"tiny", 75, 1, 16384, 16384});
      },
      testing::ThrowsMessage<DeviceLimit>(
          testing::MatchesRegex("eigensolver: kernel stencil_product .* needs 18816 bytes.*")));
}

}  // namespace
}  // namespace damascene::test
