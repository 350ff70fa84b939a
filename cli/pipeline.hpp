// A pipeline reads items ahead and works on several at once, but finishes them in order. The
// scheduler runs the steps, and this only decides how many items are under way.
#pragma once
#include "detector/scheduler.hpp"

namespace damascene::cli {

/// `PipelineLimits` limit the items in flight. With no readers, items run strictly one at a
/// time.
struct PipelineLimits {
  std::size_t readers = 0;
  std::size_t workers = 1;
  /// The items in flight may hold this many bytes together. However large they are, `min_workers`
  /// of them are worked on while one more is read.
  std::size_t bytes = std::size_t{256} << 20;
  std::size_t min_workers = 2;
};

template <class Item>
struct Steps {
  /// `read` runs on any thread.
  std::function<Item(std::size_t index)> read;
  std::function<std::size_t(const Item&)> bytes_of;
  /// `start` runs on the caller's thread, once an item is read and all earlier ones are finished.
  std::function<PipelineLimits()> start;
  /// If this is set, `start` runs while the first item is being read.
  bool starts_early = false;
  /// `work` runs on any thread.
  std::function<void(Item&)> work;
  /// `finish` runs in order on the caller's thread. `result.get()` rethrows the item's error.
  std::function<void(std::size_t index, std::future<Item>& result)> finish;
};

/// Runs the steps on `count` items. If `finish` throws, it begins no further item, and waits for
/// those in flight.
template <class Item>
void run_pipeline(std::size_t count, const Steps<Item>& steps) {
  struct Work {
    std::size_t index;
    std::size_t bytes;
    std::future<Item> result;
  };
  // It is destroyed last, and then waits for the items in flight.
  detail::Scheduler workers(1, INT32_MAX);
  std::deque<std::future<Item>> reading;
  std::deque<Work> working;
  std::optional<PipelineLimits> overlap;
  std::size_t held_bytes = 0;

  const auto finish_oldest = [&] {
    steps.finish(working.front().index, working.front().result);
    held_bytes -= working.front().bytes;
    working.pop_front();
  };
  const auto read_ahead = [&](std::size_t index) {
    reading.push_back(
        workers.submit([&steps, index](detail::Worker) { return steps.read(index); }));
  };
  const auto work_on = [&](Item item) {
    return workers.submit([&steps, own = std::move(item)](detail::Worker) mutable {
      steps.work(own);
      return std::move(own);
    });
  };

  if (steps.starts_early) {
    read_ahead(0);
    overlap = steps.start();
  }
  for (std::size_t index = 0; index < count; ++index) {
    std::size_t bytes = 0;
    std::function<Item()> failed;
    std::optional<Item> item;
    try {
      item.emplace(reading.empty() ? steps.read(index) : reading.front().get());
      bytes = steps.bytes_of(*item);
      if (!overlap) overlap = steps.start();
    } catch (...) {
      failed = [failure = std::current_exception()]() -> Item { std::rethrow_exception(failure); };
    }
    if (!reading.empty()) reading.pop_front();

    const PipelineLimits limits = overlap.value_or(PipelineLimits{});
    while (working.size() >= limits.workers ||
           (working.size() >= limits.min_workers && held_bytes + bytes > limits.bytes)) {
      finish_oldest();
    }
    working.push_back(
        {index, bytes,
         failed ? std::async(std::launch::deferred, failed) : work_on(std::move(*item))});
    held_bytes += bytes;
    if (limits.readers == 0) finish_oldest();

    // An item's size is known only once it is read, so the last size serves as the estimate.
    while (reading.size() < limits.readers && index + 1 + reading.size() < count &&
           (reading.empty() || held_bytes + (reading.size() + 1) * bytes <= limits.bytes)) {
      read_ahead(index + 1 + reading.size());
    }
  }
  while (!working.empty()) finish_oldest();
}

}  // namespace damascene::cli
