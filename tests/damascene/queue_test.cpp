// A network's work on a GPU is queued on the caller's stream, and may be captured from there.
#include <future>

#include <cuda_runtime_api.h>

#include <damascene/detector_pool.hpp>

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

class Queueing : public testing::Test {
 protected:
  void SetUp() override {
    NEEDS_GPU();
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    detector.emplace(DetectorOptions(), Context({.backend = Backend::cuda, .stream = stream}));
    photo = upload(context(), synthetic_photo(60, 80));
    deep = upload(context(), random_array<std::uint16_t>(photo.shape(), 1, 0, 4000));
    maps = {context(), {6, 60, 80}};
  }
  void TearDown() override {
    photo = {};
    maps = {};
    deep = {};
    detector.reset();
    if (stream != nullptr) cudaStreamDestroy(stream);
  }

  Context& context() { return detector->context(); }

  /// Makes each kind of call that need not wait.
  void queue_all() {
    detector->queue(photo, {.thin = maps[0], .soft = maps[1]});
    detector->queue_batch({photo, photo}, {{.unthinned = maps[2]}, {.unthinned = maps[3]}});
    detector->queue(photo, {.thin = maps[4], .size = 40});
    Image ranged(deep);
    ranged.range = {0, 4095};
    detector->queue(ranged, {.thin = maps[5]});
  }

  /// The first calls load the kernels and fill the memory pool, for which CUDA itself may wait.
  Array<float, 3> warm_maps() {
    for (int round = 0; round < 3; ++round) queue_all();
    Array<float, 3> found = download(context(), maps);
    detail::fill_bytes(context(), maps, 0);
    return found;
  }

  using Graph = std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)>;
  Graph captured(const std::function<void()>& work) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t instance = nullptr;
    EXPECT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    EXPECT_NO_THROW(work());
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiate(&instance, graph, 0), cudaSuccess);
    cudaGraphDestroy(graph);
    return {instance, cudaGraphExecDestroy};
  }

  cudaStream_t stream = nullptr;
  std::optional<Detector> detector;
  Array<float, 3> photo, maps;
  Array<std::uint16_t, 3> deep;
};

TEST_F(Queueing, ReturnsWhileTheGpuIsHeldUp) {
  const Array<float, 3> expected = warm_maps();
  struct Gate {
    std::promise<void> opened;
    std::future<void> signal = opened.get_future();
    bool gave_up = false;
  } gate;
  const auto hold_up = [](void* data) {
    auto* own = static_cast<Gate*>(data);
    own->gave_up = own->signal.wait_for(std::chrono::seconds(20)) != std::future_status::ready;
  };
  ASSERT_EQ(cudaLaunchHostFunc(stream, hold_up, &gate), cudaSuccess);
  EXPECT_NO_THROW(queue_all());
  gate.opened.set_value();
  EXPECT_EQ(max_difference(download(context(), maps), expected), 0);
  EXPECT_FALSE(gate.gave_up);

  const Array<float, 2> waited({60, 80});
  detector->detect(photo, {.thin = waited});
  EXPECT_EQ(max_difference(waited, expected[0]), 0);
  EXPECT_GT(detector->queue(photo, {.thin = maps[0]}).get().total_ms, 0);
}

TEST_F(Queueing, IsCapturedWhateverOurOtherThreadsDo) {
  warm_maps();
  const Graph graph = captured([&] {
    queue_all();
    DetectorPool pool({load_model("reference")}, {Backend::cuda});
    const Array<float, 2> thin({60, 80});
    pool.submit(synthetic_photo(60, 80), {.thin = thin}).get();
    std::async(std::launch::async, [&] {
      Detector({}, Context(Backend::cuda)).detect(synthetic_photo(60, 80), {.thin = thin});
    }).get();
  });
  for (const unsigned seed : {2, 3}) {
    copy(context(), synthetic_photo(60, 80, seed), photo);
    const Array<float, 3> expected = warm_maps();
    // The graph's weights must survive whatever else the detector drops.
    context().state().resources.clear();
    warm_maps();
    ASSERT_EQ(cudaGraphLaunch(graph.get(), stream), cudaSuccess);
    EXPECT_EQ(max_difference(download(context(), maps), expected), 0);
  }
}

TEST_F(Queueing, RefusesToCaptureWhatMustWaitAndLeavesTheCaptureWhole) {
  constexpr const char* refusal = "cannot be captured in a CUDA graph";
  captured([&] { EXPECT_ERROR(InvalidArgument, refusal, queue_all()); });
  const Array<float, 3> expected = warm_maps();
  const auto mask = upload(context(), random_array<std::uint8_t>(Shape<2>{60, 80}, 1, 0, 9));
  const Graph graph = captured([&] {
    Hierarchy regions;
    EXPECT_ERROR(InvalidArgument, refusal, detector->detect(photo, {.thin = maps[0]}));
    EXPECT_ERROR(InvalidArgument, refusal, detector->queue(photo, {.hierarchy = &regions}));
    EXPECT_ERROR(InvalidArgument, refusal, detector->queue(photo, {.thin = maps[0]}, mask));
    EXPECT_ERROR(InvalidArgument, refusal, detector->queue(deep, {.thin = maps[0]}));
    EXPECT_ERROR(InvalidArgument, refusal,
                 detector->queue(synthetic_photo(60, 80), {.thin = maps[0]}));
    queue_all();
  });
  ASSERT_EQ(cudaGraphLaunch(graph.get(), stream), cudaSuccess);
  EXPECT_EQ(max_difference(download(context(), maps), expected), 0);
}

TEST_F(Queueing, GivesABadImageNanAndTellsTheNextCallThatWaits) {
  const Array<float, 3> expected = warm_maps();
  const auto is_nan = testing::Each(testing::IsNan());
  const auto bright = upload(context(), random_array(photo.shape(), 1, 0, 255));
  detector->queue_batch({bright, photo}, {{.thin = maps[1]}, {.thin = maps[0]}});
  detector->queue(bright, {.thin = maps[2], .soft = maps[3], .size = 40});
  EXPECT_THAT(values_of(download(context(), maps.slice(0, 1, 3))), is_nan);
  EXPECT_EQ(max_difference(download(context(), maps[0]), expected[0]), 0);
  EXPECT_ERROR(InvalidArgument, "its maps are NaN; the values run from",
               detector->detect_batch({Image(photo)}, {{.thin = maps[0]}}));
  EXPECT_THAT(detector->detect(photo, {.thin = maps[0]}).warnings, testing::IsEmpty());

  const Graph graph = captured([&] { detector->queue(photo, {.soft = maps[0]}); });
  const Array<float, 3> holed = synthetic_photo(60, 80);
  holed(59, 79, 2) = NAN;
  copy(context(), holed, photo);
  ASSERT_EQ(cudaGraphLaunch(graph.get(), stream), cudaSuccess);
  EXPECT_THAT(values_of(download(context(), maps[0])), is_nan);
  copy(context(), random_array(photo.shape(), 2, 0.4, 0.5), photo);
  EXPECT_ERROR(InvalidArgument, "its maps are NaN",
               detector->queue(photo, {.soft = maps[0]}).get());
  EXPECT_THAT(detector->queue(photo, {.soft = maps[0]}).get().warnings,
              testing::ElementsAre(testing::HasSubstr("it spans 10 %")));
}

}  // namespace
}  // namespace damascene::test
