// These helpers check the stages' stated workspace sizes, with few threads and with many.
#pragma once
#include "tests/support/support.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
/// Declares a suite whose TEST_Ps run on CUDA, and on the CPU with 1, 16 and 64 threads.
#define ON_EVERY_THREAD_COUNT(Suite)                                                     \
  class Suite : public ::damascene::test::OnThreads {};                                  \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(1, 16, 64, 0), [](const auto& run) { \
    return run.param == 0 ? "cuda" : "cpu" + std::to_string(run.param);                  \
  })
// NOLINTEND(bugprone-macro-parentheses)

namespace damascene::test {

/// The parameter is the number of CPU threads, whatever the machine has, or 0 for CUDA.
class OnThreads : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() == 0) NEEDS_GPU();
  }

  static Context open(std::size_t budget = 0) {
    return Context({.backend = GetParam() == 0 ? Backend::cuda : Backend::cpu,
                    .threads = GetParam(),
                    .memory_budget = budget});
  }
};

/// Expects that `work` takes at most the `stated` bytes, and at least `min_fraction` of them.
template <class Work>
void expect_workspace(Context& context, Index stated, double min_fraction, const Work& work) {
  // The detector allows this once for all the flags and counters that no stage lists.
  constexpr Index unlisted_bytes = 32'000;
  detail::Executor& executor = detail::executor_of(context);
  const std::size_t before = executor.used_bytes();
  executor.reset_peak();
  work();
  const auto taken = static_cast<Index>(executor.peak_bytes() - before);
  EXPECT_LE(taken, stated + unlisted_bytes);
  EXPECT_GE(taken, min_fraction * static_cast<double>(stated));
}

}  // namespace damascene::test
