#include "cli/pipeline.hpp"

#include <atomic>
#include <latch>

#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using testing::ElementsAre;

class Pipeline : public testing::Test {
 protected:
  void run(std::size_t count) const { cli::run_pipeline(count, steps); }

  cli::PipelineLimits overlap{.threads = 4, .items = 7};
  std::vector<std::string> events;
  cli::Steps<std::size_t> steps{
      .open = [](std::size_t index) { return index; },
      .bytes_of = [](std::size_t /*item*/) { return 1; },
      .read = [](std::size_t& /*item*/) {},
      .start =
          [this] {
            events.emplace_back("start");
            return overlap;
          },
      .submit = [](std::size_t& /*item*/) {},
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
  steps.read = [](std::size_t& item) {
    if (item == 0 || item == 2) throw FileError("unread");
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
  steps.open = [](std::size_t /*index*/) -> std::size_t { throw FileError("unread"); };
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
  steps.open = [&](std::size_t index) {
    started.wait();
    return index;
  };
  run(3);
  EXPECT_THAT(events, ElementsAre("0", "10", "20"));
}

TEST_F(Pipeline, HoldsFewItemsAndFewerOfLargeOnes) {
  const auto max_held = [&](std::size_t bytes) {
    std::atomic<std::size_t> finished = 0;
    std::vector<std::size_t> held(40);
    steps.open = [&](std::size_t index) { return held[index] = index + 1 - finished; };
    steps.bytes_of = [=](std::size_t /*item*/) { return bytes; };
    steps.finish = [&](std::size_t /*index*/, std::future<std::size_t>& result) {
      result.get();
      ++finished;
    };
    run(held.size());
    return std::ranges::max(held);
  };
  EXPECT_LE(max_held(1), 7U);
  EXPECT_EQ(max_held(overlap.bytes), 3U);
  overlap = {};
  EXPECT_EQ(max_held(1), 1U);
}

TEST_F(Pipeline, SubmitsMoreItemsThanItHasThreads) {
  overlap = {.threads = 2, .items = 64};
  std::atomic<int> submitted = 0, submitted_before_any_work = 0;
  steps.submit = [&](std::size_t& /*item*/) { ++submitted; };
  steps.work = [&](std::size_t& item) {
    if (item == 0) submitted_before_any_work = submitted.load();
  };
  run(200);
  // The other thread may still be reading the last one.
  EXPECT_GE(submitted_before_any_work, 63);
  EXPECT_LE(submitted_before_any_work, 64);
  EXPECT_EQ(events.size(), 201);
}

TEST_F(Pipeline, ReadsLargeItemsOnlyInTheirTurnEvenAfterSmallOnes) {
  overlap = {.threads = 8, .items = 64, .bytes = 1000};
  std::atomic<std::size_t> finished = 0;
  const auto is_large = [](std::size_t item) { return item % 50 >= 30; };
  steps.bytes_of = [&](std::size_t item) { return is_large(item) ? 2000 : 1; };
  steps.read = [&](std::size_t& item) { EXPECT_TRUE(!is_large(item) || item <= finished + 2); };
  steps.work = [&](std::size_t& item) { EXPECT_TRUE(!is_large(item) || item <= finished + 1); };
  steps.finish = [&](std::size_t index, std::future<std::size_t>& result) {
    EXPECT_EQ(result.get(), index);
    ++finished;
  };
  run(1000);
  EXPECT_EQ(finished, 1000);
}

TEST_F(Pipeline, AFatalErrorStopsItAfterAllThatWasSubmitted) {
  std::atomic<int> submitted = 0, worked = 0;
  steps.submit = [&](std::size_t& /*item*/) { ++submitted; };
  steps.work = [&](std::size_t& item) {
    ++worked;
    if (item == 2) throw DeviceError("the GPU is gone");
  };
  EXPECT_ERROR(DeviceError, "the GPU is gone", run(100));
  EXPECT_THAT(events, ElementsAre("start", "0", "1"));
  EXPECT_EQ(worked, submitted);
  EXPECT_LE(worked, 2 + 7);
}

}  // namespace
}  // namespace damascene::test
