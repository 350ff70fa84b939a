#include <cstdlib>
#include <iostream>

#include "core/launch.cuh"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using detail::LaunchPlan;
using detail::cuda::launch;

constexpr int threads = 256;

__global__ void reverse_through_shared(float* values, int count) {
  float* shared = detail::cuda::shared_at<float>(0);
  for (int i = threadIdx.x; i < count; i += threads) shared[i] = values[i];
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += threads) values[i] = shared[count - 1 - i];
}

LaunchPlan plan_with(std::size_t shared_bytes) {
  return {{"test stage", "reverse_through_shared"}, {1, 1, 1}, {threads, 1}, shared_bytes};
}

/// Reproduces the 2009 program's crash: a launch without dynamic shared memory, then a copy. That
/// ends the process's use of CUDA, so it runs in a child, which prints both steps' errors.
[[noreturn]] void launch_without_shared_memory(const char* sync) {
  setenv("DAMASCENE_SYNC", sync, 1);
  Context context(Backend::cuda);
  const auto values = detail::zeros<float, 1>(context, {10000});
  const auto attempt = [](const char* step, const auto& action) {
    std::cerr << step << " says: ";
    try {
      action();
      std::cerr << "nothing";
    } catch (const DeviceError& error) {
      std::cerr << error.what();
    }
    std::cerr << '|';
  };
  attempt("launch",
          [&] { launch(context, plan_with(0), reverse_through_shared, values.data(), 10000); });
  attempt("download", [&] { download(context, values); });
  std::_Exit(0);
}

TEST(FaultDeathTest, SyncNamesTheKernelAndALaterCopyRepeatsIt) {
  NEEDS_GPU();
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  const std::string culprit =
      "test stage: kernel reverse_through_shared [^|]* 0 bytes of dynamic shared memory[^|]* "
      "faulted[^|]*[|]";
  EXPECT_EXIT(launch_without_shared_memory("1"), testing::ExitedWithCode(0),
              "launch says: " + culprit + "download says: " + culprit);
}

TEST(FaultDeathTest, WithoutSyncTheCopyBlamesAnEarlierKernel) {
  NEEDS_GPU();
  testing::FLAGS_gtest_death_test_style = "threadsafe";
  EXPECT_EXIT(
      launch_without_shared_memory("0"), testing::ExitedWithCode(0),
      "download says: an earlier kernel faulted[^|]*reverse_through_shared[^|]*DAMASCENE_SYNC=1");
}

TEST(Launch, OptsInToAllTheSharedMemoryThatTheGpuHas) {
  NEEDS_GPU();
  Context context(Backend::cuda);
  const std::size_t bytes = detail::cuda::limits_of(context).shared_per_block;
  const auto count = static_cast<int>(bytes / sizeof(float));
  const auto host = random_array(Shape<1>{count}, 3);
  const auto values = upload(context, host);
  launch(context, plan_with(bytes), reverse_through_shared, values.data(), count);
  EXPECT_EQ(
      max_difference(download(context, values), View<float, 1>(&host(count - 1), {count}, {-1})),
      0);
  EXPECT_ERROR(DeviceLimit, "reverse_through_shared",
               launch(context, plan_with(bytes + 4), reverse_through_shared, values.data(), count));
}

TEST(Launch, ARefusedCooperativeLaunchRulesOutFurtherOnes) {
  NEEDS_GPU();
  Context context(Backend::cuda);
  LaunchPlan plan = plan_with(0);
  plan.cooperative = true;
  EXPECT_TRUE(launch(context, plan, reverse_through_shared, nullptr, 0));
  plan.grid[0] = 1'000'000;
  EXPECT_FALSE(launch(context, plan, reverse_through_shared, nullptr, 0));
  EXPECT_FALSE(detail::cuda::limits_of(context).cooperative_launches);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

TEST(Gpus, TellTheirFreeMemoryWithoutBeingOpened) {
  NEEDS_GPU();
  const auto total = static_cast<double>(detail::probe_gpu(0).total_bytes);
  EXPECT_THAT(static_cast<double>(detail::free_memory_of_gpus(1).at(0)),
              testing::AllOf(testing::Gt(0), testing::Le(total)));
}

TEST(Gpus, AWrongNumberIsAnErrorAndNoReasonToTakeTheCpu) {
  NEEDS_GPU();
  EXPECT_ERROR(DeviceError, "there is no CUDA GPU 99", Context({.device = 99}));
}

TEST(Launch, UsesTheCallersStream) {
  NEEDS_GPU();
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  {
    Context context({.backend = Backend::cuda, .stream = stream});
    EXPECT_EQ(detail::cuda_executor_of(context).stream(), stream);
    EXPECT_THAT(values_of(download(context, detail::zeros<float, 1>(context, {2}))),
                testing::ElementsAre(0, 0));
  }
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

}  // namespace
}  // namespace damascene::test
