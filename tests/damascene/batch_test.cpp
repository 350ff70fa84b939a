#include <future>

#include <damascene/detector.hpp>

#include "detector/driver.hpp"
#include "tests/support/support.hpp"
#if DAMASCENE_WITH_CUDA
#include "core/cuda_executor.hpp"
#endif

namespace damascene::test {
namespace {

ON_BOTH_BACKENDS(Batches);

TEST_P(Batches, GiveEachImagesOwnMapsWhateverTheirLayout) {
  constexpr Index count = 19, height = 30, width = 41, plane = height * width;
  const auto photo_of = [&](Index image) {
    Array<float, 3> photo = synthetic_photo(height, width, image);
    for (Index i = 0; i < photo.size(); ++i) {
      // One image is dim, and one is gray.
      photo.data()[i] = image == 2 ? photo.data()[i] / 5 : photo.data()[image == 5 ? i / 3 * 3 : i];
    }
    return photo;
  };
  for (const char* model : {"objects", "reference"}) {
    Detector detector({load_model(model)}, Context(GetParam()));
    Context& own = detector.context();
    const Array<float, 4> planar(own, {count, 3, height, width});
    const View<float, 4> images(planar.data(), {count, height, width, 3},
                                {3 * plane, width, 1, plane}, planar.memory());
    const auto masks =
        upload(own, random_array<std::uint8_t>(Shape<3>{count, height, width}, 1, 0, 200));
    const Array<float, 3> found(own, masks.shape());
    std::vector<Maps> maps;
    for (Index image = 0; image < count; ++image) {
      copy(own, photo_of(image), images[image]);
      maps.push_back({.soft = found[image]});
    }
    const std::vector<Report> reports = detector.detect_batch(images, maps, masks);
    ASSERT_EQ(reports.size(), count);
    for (Index image = 0; image < count; ++image) {
      // A new detector gets the photograph as it was made, so it shares no layout and no state.
      const Array<float, 2> alone({height, width});
      const Report expected =
          Detector(detector.options(), Context(GetParam()))
              .detect(photo_of(image), {.soft = alone}, download(own, masks[image]));
      EXPECT_EQ(max_difference(download(own, found[image]), alone), 0) << model << image;
      EXPECT_GT(max_difference(download(own, found[(image + 1) % count]), alone), 0.01);
      EXPECT_EQ(reports[image].gray, image == 5);
      EXPECT_EQ(reports[image].eigenvalues, expected.eigenvalues);
      EXPECT_EQ(reports[image].warnings.size(), image == 2 ? 1 : 0);
      EXPECT_GT(reports[image].total_ms, 0);
    }

    for (const Index bad : {13, 17})
      copy(own, random_array(Shape<3>{height, width, 3}, 1, 2, 3), images[bad]);
    EXPECT_ERROR(InvalidArgument, "image 13 of the batch", detector.detect_batch(images, maps));
    maps.pop_back();
    EXPECT_ERROR(InvalidArgument, "maps for each image", detector.detect_batch(images, maps));
  }
}

#if DAMASCENE_WITH_CUDA
TEST(TheDriver, QueuesABatchWhileTheGpuIsHeldUp) {
  NEEDS_GPU();
  Context context(Backend::cuda);
  detail::Driver driver(context, {});
  const auto photo = upload(context, synthetic_photo(60, 80));
  const Array<float, 3> soft(context, {3, 60, 80});
  const std::vector<detail::DriverJob> batch{
      {photo, {{.soft = soft[0]}}}, {photo, {{.soft = soft[1]}}}, {photo, {{.soft = soft[2]}}}};
  // The first passes load the kernels and fill the memory pool, for which CUDA itself may wait.
  for (int round = 0; round < 3; ++round) driver.queue(batch);
  const Array<float, 3> expected = download(context, soft);
  detail::fill_bytes(context, soft, 0);

  struct Gate {
    std::promise<void> opened;
    std::future<void> signal = opened.get_future();
    bool gave_up = false;
  } gate;
  const auto hold_up = [](void* data) {
    auto* own = static_cast<Gate*>(data);
    own->gave_up = own->signal.wait_for(std::chrono::seconds(20)) != std::future_status::ready;
  };
  ASSERT_EQ(cudaLaunchHostFunc(detail::cuda_executor_of(context).stream(), hold_up, &gate),
            cudaSuccess);
  EXPECT_NO_THROW(driver.queue(batch));
  gate.opened.set_value();
  EXPECT_EQ(max_difference(download(context, soft), expected), 0);
  EXPECT_FALSE(gate.gave_up);
}
#endif

}  // namespace
}  // namespace damascene::test
