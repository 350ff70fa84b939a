#include "damascene/cli/pipeline.hpp"

#include <atomic>
#include <latch>

#include "damascene/cli/detector_pool.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using testing::ElementsAre;

class Pipeline : public testing::Test {
 protected:
  void run(std::size_t count) const { cli::run_pipeline(count, steps); }

  cli::Overlap overlap{.readers = 3, .workers = 4};
  std::vector<std::string> events;
  cli::Steps<std::size_t> steps{
      .read = [](std::size_t index) { return index; },
      .bytes_of = [](std::size_t /*item*/) { return 1; },
      .start =
          [this] {
            events.emplace_back("start");
            return overlap;
          },
      .work = [](std::size_t& item) { item *= 10; },
      .finish =
          [this](std::size_t /*index*/, std::future<std::size_t>& result) {
            try {
              events.push_back(std::to_string(result.get()));
            } catch (const FileError& error) {
              events.emplace_back(error.what());
            }
          }};
};

TEST_F(Pipeline, FinishesInOrderWhateverEndsFirstOrFails) {
  std::latch last_is_done(1);
  steps.read = [](std::size_t index) {
    if (index == 0 || index == 2) throw FileError("unread");
    return index;
  };
  steps.work = [&](std::size_t& item) {
    if (item == 1) last_is_done.wait();
    if (item == 3) throw FileError("unwritten");
    if (item == 4) last_is_done.count_down();
  };
  run(5);
  EXPECT_THAT(events, ElementsAre("unread", "start", "1", "unread", "unwritten", "4"));
}

TEST_F(Pipeline, DoesNotStartWithoutAReadableItem) {
  steps.read = [](std::size_t /*index*/) -> std::size_t { throw FileError("unread"); };
  run(2);
  EXPECT_THAT(events, ElementsAre("unread", "unread"));
}

TEST_F(Pipeline, MayStartWhileTheFirstItemIsRead) {
  std::latch started(1);
  steps.starts_early = true;
  steps.start = [&] {
    started.count_down();
    return overlap;
  };
  steps.read = [&](std::size_t index) {
    started.wait();
    return index;
  };
  run(3);
  EXPECT_THAT(events, ElementsAre("0", "10", "20"));
}

TEST_F(Pipeline, HoldsFewItemsAndFewerOfLargeOnes) {
  const auto most_held = [&](std::size_t bytes) {
    std::atomic<std::size_t> finished = 0;
    std::vector<std::size_t> held(40);
    steps.read = [&](std::size_t index) { return held[index] = index + 1 - finished; };
    steps.bytes_of = [=](std::size_t /*item*/) { return bytes; };
    steps.finish = [&](std::size_t /*index*/, std::future<std::size_t>& result) {
      result.get();
      ++finished;
    };
    run(held.size());
    return std::ranges::max(held);
  };
  EXPECT_LE(most_held(1), 7U);
  EXPECT_EQ(most_held(overlap.bytes), 3U);
  overlap = {};
  EXPECT_EQ(most_held(1), 1U);
}

TEST_F(Pipeline, AFatalErrorStopsItAfterTheWorkUnderWay) {
  std::atomic<int> worked = 0;
  steps.work = [&](std::size_t& item) {
    ++worked;
    if (item == 2) throw DeviceError("the card is gone");
  };
  EXPECT_ERROR(DeviceError, "the card is gone", run(100));
  EXPECT_THAT(events, ElementsAre("start", "0", "1"));
  EXPECT_EQ(worked, 2 + 4);
}

/// Detectors that do what a test says, numbered from 0 in the order of opening.
class DetectorPool : public testing::Test {
 protected:
  struct Scripted {
    DetectorPool* test;
    int number;
    std::shared_ptr<int> memory;

    Report detect(View<const float, 3> image, const Maps& /*maps*/,
                  View<const std::uint8_t, 2> /*mask*/) const {
      test->script(number, image.shape(0));
      return {.peak_bytes = static_cast<std::size_t>(number)};
    }
  };

  /// Returns the number of the detector that did it.
  std::size_t detect(Index pixels) { return pool.detect({nullptr, {pixels, 1, 1}}, {}).peak_bytes; }
  std::vector<std::size_t> detect_at_once(const std::vector<Index>& sizes) {
    std::vector<std::future<std::size_t>> calls(sizes.size());
    std::ranges::transform(sizes, calls.begin(), [this](Index pixels) {
      return std::async(std::launch::async, [this, pixels] { return detect(pixels); });
    });
    std::vector<std::size_t> numbers(sizes.size());
    std::ranges::transform(calls, numbers.begin(), [](auto& call) { return call.get(); });
    return numbers;
  }
  bool extras_hold_memory() const { return extras_memory.use_count() > 1; }
  /// Only three detectors at once get past the latch.
  std::vector<std::size_t> open_all() {
    std::latch all_are_busy(3);
    script = [&](int /*number*/, Index /*pixels*/) { all_are_busy.arrive_and_wait(); };
    return detect_at_once({small, small, small});
  }

  static constexpr Index small = cli::most_shared_pixels;
  static constexpr Index large = small + 1;
  std::function<void(int number, Index pixels)> script = [](int /*number*/, Index /*pixels*/) {};
  std::function<void()> before_opening = [] {};
  std::atomic<int> opened = 0;
  std::shared_ptr<int> extras_memory = std::make_shared<int>();
  cli::DetectorPool<Scripted> pool{{this, 0},
                                   [this] {
                                     before_opening();
                                     return Scripted{this, ++opened, extras_memory};
                                   },
                                   3};
};

TEST_F(DetectorPool, OpensExtraDetectorsOnlyForImagesThatWait) {
  for (int image = 0; image < 50; ++image) EXPECT_EQ(detect(small), 0U);
  EXPECT_EQ(opened, 0);
  EXPECT_THAT(open_all(), testing::UnorderedElementsAre(0, 1, 2));
}

TEST_F(DetectorPool, ALargeImageRunsAloneOnTheFirst) {
  open_all();
  std::atomic<int> running = 0;
  script = [&](int number, Index pixels) {
    ++running;
    for (int look = 0; look < 20; ++look) {
      EXPECT_TRUE(pixels == small || (number == 0 && running == 1));
      std::this_thread::yield();
    }
    --running;
  };
  for (int round = 0; round < 20; ++round)
    detect_at_once({small, small, large, small, small, large, large, small});
}

TEST_F(DetectorPool, AnExtraThatCannotBeOpenedFailsNoImage) {
  std::atomic<bool> refused = false;
  before_opening = [&] {
    refused = true;
    refused.notify_all();
    throw DeviceError("no room for a stream");
  };
  script = [&](int /*number*/, Index /*pixels*/) { refused.wait(false); };
  EXPECT_THAT(detect_at_once({small, small, small, small}), testing::Each(0));
}

TEST_F(DetectorPool, AnExtraThatRunsOutOfMemoryHandsItsImageToTheFirst) {
  std::latch both_are_busy(2);
  std::atomic<int> calls = 0;
  script = [&](int number, Index /*pixels*/) {
    if (++calls <= 2) both_are_busy.arrive_and_wait();
    if (number > 0) throw OutOfMemory("the card is full");
  };
  EXPECT_THAT(detect_at_once({small, small}), ElementsAre(0, 0));
  EXPECT_EQ(calls, 3);
}

TEST_F(DetectorPool, TheExtrasGiveUpTheirMemoryWhenTheFirstNeedsIt) {
  open_all();
  ASSERT_TRUE(extras_hold_memory());
  script = [&](int /*number*/, Index /*pixels*/) {
    if (extras_hold_memory()) throw OutOfMemory("the card is full");
  };
  EXPECT_EQ(detect(large), 0U);
}

TEST_F(DetectorPool, AFailureThatOneDetectorHasTooReachesTheCaller) {
  open_all();
  script = [](int /*number*/, Index /*pixels*/) { throw DeviceError("a kernel faulted"); };
  EXPECT_ERROR(DeviceError, "a kernel faulted", detect_at_once({small, small, large, small}));
}

}  // namespace
}  // namespace damascene::test
