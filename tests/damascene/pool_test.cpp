#include <damascene/detector_pool.hpp>

#include "tests/damascene/result.hpp"

namespace damascene::test {
namespace {

ON_BOTH_BACKENDS(Pools);

TEST_P(Pools, GiveEachOfManyImagesWhatADetectorGives) {
  const DetectorOptions options{light_learned_model()};
  Detector alone(options, Context(GetParam()));
  const std::vector<int> gpus =
      GetParam() == Backend::cuda ? std::vector{0, 0} : std::vector<int>();
  for (const int detectors : {0, 3}) {
    std::vector<Array<float, 3>> images;
    std::vector<Array<float, 2>> maps;
    std::vector<std::future<PoolReport>> reports;
    {
      DetectorPool pool(options, {GetParam(), gpus, 4, 0, detectors});
      EXPECT_EQ(pool.backend(), GetParam());
      EXPECT_EQ(pool.concurrency(), detectors == 3 ? 3 * std::max<int>(gpus.size(), 1)
                                    : gpus.empty() ? 1
                                                   : 2);
      for (Index i = 0; i < 9; ++i) {
        images.push_back(synthetic_photo(30 + i, 50 - i, i));
        maps.emplace_back(Shape<2>{30 + i, 50 - i});
        reports.push_back(pool.submit(images.back(), {.soft = maps.back()}));
      }
    }
    // The pool must have finished every image before it closed.
    for (std::size_t i = 0; i < images.size(); ++i) {
      const Result expected(alone, images[i]);
      EXPECT_EQ(max_difference(maps[i], expected.soft), 0) << i;
      const PoolReport report = reports[i].get();
      EXPECT_EQ(report.eigenvalues, expected.report.eigenvalues);
      EXPECT_EQ(report.device, alone.context().device());
    }
  }
}

TEST_P(Pools, TakeBytesEdgesAndMasksAndGoOnAfterABadImage) {
  const DetectorOptions options{load_model("classic")};
  Detector alone(options, Context(GetParam()));
  DetectorPool pool(options, {GetParam()});
  const auto bytes = random_array<std::uint8_t>(Shape<3>{33, 41, 3}, 1, 0, 256);
  const auto edges = random_array(Shape<2>{33, 41}, 2);
  const Mask mask = random_array<std::uint8_t>(edges.shape(), 3, 0, 9);
  const Array<float, 2> found(edges.shape()), expected(edges.shape());

  EXPECT_ERROR(InvalidArgument, "thin has the shape",
               pool.submit(bytes, {.thin = found.slice(0, 0, 3)}).get());
  EXPECT_ERROR(InvalidArgument, "must lie in host memory",
               pool.submit(bytes, {.thin = {found.data(), found.shape(), Memory::device}}).get());
  pool.submit(bytes, {.thin = found}, mask).get();
  alone.detect(bytes, {.thin = expected}, mask);
  EXPECT_EQ(max_difference(found, expected), 0);
  pool.submit_edges(edges, {.thin = found}, mask).get();
  alone.detect_from_edges(edges, {.thin = expected}, mask);
  EXPECT_EQ(max_difference(found, expected), 0);
  EXPECT_GT(count_nonzero(values_of(found)), 0);
}

TEST_P(Pools, DivideABudgetAmongTheirDetectors) {
  const auto photo = synthetic_photo(200, 300);
  const Array<float, 2> thin({200, 300});
  DetectorPool pool({},
                    {.backend = GetParam(), .memory_budget = 8'000'000, .detectors_per_device = 2});
  EXPECT_ERROR(OutOfMemory, "the memory budget is 4 MB", pool.submit(photo, {.thin = thin}).get());
  EXPECT_EQ(DetectorPool({}, {.backend = GetParam(), .memory_budget = 8'000'000}).concurrency(), 1);
}

TEST(UsableDevices, AreThoseThatAContextCanOpen) {
  EXPECT_EQ(usable_devices().empty(), !why_no_gpu().empty());
  for (const int device : usable_devices())
    EXPECT_EQ(Context({.backend = Backend::cuda, .device = device}).device(), device);
}

}  // namespace
}  // namespace damascene::test
