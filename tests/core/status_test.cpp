#include "core/cuda_status.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using namespace detail;
using testing::AllOf;
using testing::HasSubstr;

CudaInstallation healthy() {
  return {.runtime_version = 13000, .driver_version = 13000, .architectures = "86", .gpus = 1};
}

GpuStatus healthy_gpu() {
  return {.number = 1,
          .limits = {"H100", 90},
          .total_bytes = 80'000'000'000,
          .free_bytes = 1'000'000'000};
}

TEST(Diagnosis, AHealthyMachineHasNoProblem) {
  EXPECT_EQ(installation_problem(healthy()), "");
  EXPECT_EQ(gpu_problem(healthy(), healthy_gpu()), "");
  EXPECT_EQ(memory_problem(healthy_gpu()), "");
  // Minor versions are compatible.
  EXPECT_EQ(installation_problem({.runtime_version = 12080, .driver_version = 12020, .gpus = 1}),
            "");
}

TEST(Diagnosis, NamesWhatIsWrongWithTheInstallation) {
  EXPECT_THAT(installation_problem({}), HasSubstr("no CUDA back end"));
  EXPECT_THAT(installation_problem({.runtime_version = 13000}), HasSubstr("no NVIDIA driver"));
  EXPECT_THAT(
      installation_problem(
          {.runtime_version = 13000, .driver_version = 12040, .failure = "insufficient"}),
      AllOf(HasSubstr("too old"), HasSubstr("12.4"), HasSubstr("CUDA 13"), HasSubstr("Update")));
  EXPECT_THAT(installation_problem({.runtime_version = 13000, .driver_version = 13000}),
              HasSubstr("CUDA_VISIBLE_DEVICES"));
}

TEST(Diagnosis, NamesWhatIsWrongWithAGpu) {
  GpuStatus gpu = healthy_gpu();
  gpu.free_bytes = 46'000'000;
  EXPECT_THAT(memory_problem(gpu),
              AllOf(HasSubstr("GPU 1 (H100)"), HasSubstr("46 MB"), HasSubstr("nvidia-smi")));
  gpu.has_code = false;
  EXPECT_THAT(gpu_problem(healthy(), gpu),
              AllOf(HasSubstr("no code"), HasSubstr("for 86"), HasSubstr("ARCHITECTURES=90")));
  gpu.limits.architecture = 61;
  EXPECT_THAT(gpu_problem(healthy(), gpu), HasSubstr("older than sm_75"));
  gpu.too_full_to_open = true;
  EXPECT_THAT(gpu_problem(healthy(), gpu), HasSubstr("too little free memory"));
}

TEST(Installation, AForkedChildIsToldToSpawn) {
  CudaInstallation installation = healthy();
  installation.is_forked = true;
  EXPECT_THAT(installation_problem(installation), HasSubstr("spawn"));
}

TEST(Context, CudaNeverFallsBackButAutomaticDoes) {
  EXPECT_THROW(Context({.backend = Backend::cuda, .device = 999}), DeviceError);
  if (why_no_gpu().empty()) return;  // With a usable GPU, a wrong device number is an error.
  const Context context({.device = 999});
  EXPECT_EQ(context.backend(), Backend::cpu);
  EXPECT_NE(context.fallback_reason(), "");
}

TEST(LaunchPlan, OneThatDoesNotFitNamesTheStageTheKernelAndTheBytes) {
  const LaunchPlan plan{{"some stage", "some_kernel"}, {4, 1, 1}, {32, 8}, 70000};
  const std::vector<DeviceLimits> gpus = known_gpus();
  EXPECT_THAT([&] { require_fit(plan, gpus.front()); },
              testing::ThrowsMessage<DeviceLimit>(
                  AllOf(HasSubstr("some stage"), HasSubstr("some_kernel"), HasSubstr("70000 bytes"),
                        HasSubstr("65536"), HasSubstr("T4"))));
  EXPECT_NO_THROW(require_fit(plan, gpus.back()));
  EXPECT_TRUE(plan.needs_opt_in());
  EXPECT_ERROR(DeviceLimit, "threads", require_fit({.block = {32, 33}}, gpus.back()));
  EXPECT_ERROR(DeviceLimit, "along y", require_fit({.grid = {1, 70000, 1}}, gpus.back()));
}

TEST(LaunchPlan, ElementGridsCoverGigapixelsAndLongStrips) {
  for (const Shape<3> extent :
       {Shape<3>{8, 40000, 40000}, {1, 100'000'000, 1}, {1, 1, 3'000'000'000}, {1, 1, 1}}) {
    ElementGrid grid(extent, 1);
    const LaunchPlan plan = grid.plan({});
    EXPECT_GE(Index{grid.blocks_across} * plan.block[0], extent[2]);
    EXPECT_GE(Index{grid.blocks_down} * plan.block[1], extent[1]);
    for (const DeviceLimits& gpu : known_gpus()) EXPECT_NO_THROW(require_fit(plan, gpu));
    Index launched = 0;
    do {
      EXPECT_EQ(grid.first_block, launched);
      EXPECT_LE(grid.plan({}).grid[0], ElementGrid::max_blocks);
      launched += grid.plan({}).grid[0];
    } while (grid.advance());
    EXPECT_EQ(launched, extent[0] * grid.blocks_down * grid.blocks_across);
  }
}

TEST(Gpus, RankByFreeMemoryAndThenByNumber) {
  EXPECT_THAT(by_free_memory({246, 0, 8000, 246}), testing::ElementsAre(2, 0, 3, 1));
}

}  // namespace
}  // namespace damascene::test
