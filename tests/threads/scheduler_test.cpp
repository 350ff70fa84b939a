#include "detector/scheduler.hpp"

#include <atomic>
#include <latch>
#include <set>

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using testing::ElementsAre;

/// This suite's fake detectors do what a test says, and are numbered from 0 as they open.
class Scheduler : public testing::Test {
 protected:
  struct Scripted {
    int number;
    std::shared_ptr<int> memory;
  };

  /// Each device's first detector is open from the start.
  struct Pool {
    Pool(const std::vector<int>& firsts, int each)
        : scheduler(static_cast<int>(firsts.size()), each,
                    [this](int device) { detectors[device].resize(1); }) {
      for (const int number : firsts) {
        detectors.emplace_back(each).front() = Scripted{number};
      }
    }
    std::vector<std::vector<std::optional<Scripted>>> detectors;
    detail::Scheduler scheduler;
  };

  /// Returns the number of the detector that took the image.
  std::size_t detect(Index pixels) { return submit(pool, pixels).get(); }
  std::future<std::size_t> submit(Pool& to, Index pixels) {
    const auto work = [this, &to, pixels](detail::Worker worker) -> std::size_t {
      std::optional<Scripted>& slot = to.detectors[worker.device].at(worker.number);
      if (!slot) before_opening();
      const int number = (slot ? *slot : slot.emplace(Scripted{++opened, extras_memory})).number;
      script(number, pixels);
      return number;
    };
    return to.scheduler.submit(work, pixels <= small);
  }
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
  /// Makes the pool open all three detectors, since only three at once get past the latch.
  std::vector<std::size_t> open_all() {
    std::latch all_are_busy(3);
    script = [&](int /*number*/, Index /*pixels*/) { all_are_busy.arrive_and_wait(); };
    return detect_at_once({small, small, small});
  }

  static constexpr Index small = detail::max_shared_pixels;
  static constexpr Index large = small + 1;
  std::function<void(int number, Index pixels)> script = [](int /*number*/, Index /*pixels*/) {};
  std::function<void()> before_opening = [] {};
  std::atomic<int> opened = 0;
  std::shared_ptr<int> extras_memory = std::make_shared<int>();
  Pool pool{{0}, 3};
};

TEST_F(Scheduler, OpensExtraDetectorsOnlyForImagesThatWait) {
  for (int image = 0; image < 50; ++image) EXPECT_EQ(detect(small), 0U);
  EXPECT_EQ(opened, 0);
  EXPECT_THAT(open_all(), testing::UnorderedElementsAre(0, 1, 2));
}

TEST_F(Scheduler, ALargeImageRunsAloneOnTheFirst) {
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

TEST_F(Scheduler, AnExtraThatCannotBeOpenedFailsNoImage) {
  std::atomic<bool> refused = false;
  before_opening = [&] {
    refused = true;
    refused.notify_all();
    throw DeviceError("no room for a stream");
  };
  script = [&](int /*number*/, Index /*pixels*/) { refused.wait(false); };
  EXPECT_THAT(detect_at_once({small, small, small, small}), testing::Each(0));
}

TEST_F(Scheduler, AnExtraThatRunsOutOfMemoryHandsItsImageToTheFirst) {
  std::latch both_are_busy(2);
  std::atomic<int> calls = 0;
  script = [&](int number, Index /*pixels*/) {
    if (++calls <= 2) both_are_busy.arrive_and_wait();
    if (number > 0) throw OutOfMemory("the GPU is full");
  };
  EXPECT_THAT(detect_at_once({small, small}), ElementsAre(0, 0));
  EXPECT_EQ(calls, 3);
}

TEST_F(Scheduler, TheExtrasGiveUpTheirMemoryWhenTheFirstNeedsIt) {
  open_all();
  ASSERT_TRUE(extras_hold_memory());
  script = [&](int /*number*/, Index /*pixels*/) {
    if (extras_hold_memory()) throw OutOfMemory("the GPU is full");
  };
  EXPECT_EQ(detect(large), 0U);
}

TEST_F(Scheduler, AFailureThatOneDetectorHasTooReachesTheCaller) {
  open_all();
  script = [](int /*number*/, Index /*pixels*/) { throw DeviceError("a kernel faulted"); };
  EXPECT_ERROR(DeviceError, "a kernel faulted", detect_at_once({small, small, large, small}));
}

TEST(PlainScheduler, NeverTriesAgainAndFinishesAllBeforeItEnds) {
  std::atomic<int> calls = 0;
  std::future<int> failed;
  {
    detail::Scheduler workers(1, 4);
    failed =
        workers.submit([&](detail::Worker) -> int { throw FileError(std::to_string(++calls)); });
    failed.wait();
    for (int i = 0; i < 100; ++i) workers.submit([&](detail::Worker) { return ++calls; });
  }
  EXPECT_ERROR(FileError, "1", failed.get());
  EXPECT_EQ(calls, 101);
}

TEST_F(Scheduler, EveryDeviceGetsAnImageBeforeAnyGetsASecond) {
  Pool two({100, 200}, 3);
  std::latch both_are_busy(2);
  script = [&](int /*number*/, Index /*pixels*/) { both_are_busy.arrive_and_wait(); };
  auto first = submit(two, small);
  auto second = submit(two, small);
  EXPECT_EQ(first.get() + second.get(), 300);
  EXPECT_EQ(opened, 0);
}

TEST_F(Scheduler, ASlowDeviceDoesNotHoldUpTheOthers) {
  Pool two({100, 200}, 1);
  std::latch others_are_done(1);
  script = [&](int /*number*/, Index pixels) {
    if (pixels == large) others_are_done.wait();
  };
  auto slow = submit(two, large);
  std::set<std::size_t> used;
  for (int image = 0; image < 20; ++image) used.insert(submit(two, small).get());
  others_are_done.count_down();
  EXPECT_THAT(used, ElementsAre(300 - slow.get()));
}

TEST(SchedulersBatches, JoinWaitingWorkOfOneKindAndFallApartOnFailure) {
  struct Item {
    int number;
    std::size_t batch = 1;
  };
  detail::Scheduler scheduler(1, 1);
  std::promise<void> gate;
  scheduler.submit(
      [signal = gate.get_future().share()](detail::Worker) { return signal.wait(), 0; });
  const auto run = [](detail::Worker, std::span<void* const> items) {
    if (static_cast<Item*>(items[0])->number == 1) throw InvalidArgument("one of them is bad");
    for (void* item : items) static_cast<Item*>(item)->batch = items.size();
  };
  std::vector<Item> items(9);
  std::vector<std::future<std::size_t>> results;
  for (Item& item : items) {
    item.number = static_cast<int>(results.size());
    results.push_back(scheduler.submit([&](detail::Worker) { return item.batch; }, true,
                                       detail::Batching{{item.number % 2}, 3, &item, run}));
  }
  gate.set_value();
  std::vector<std::size_t> batches(results.size());
  std::ranges::transform(results, batches.begin(), [](auto& result) { return result.get(); });
  EXPECT_THAT(batches, ElementsAre(3, 1, 3, 1, 3, 1, 2, 1, 2));
}

}  // namespace
}  // namespace damascene::test
