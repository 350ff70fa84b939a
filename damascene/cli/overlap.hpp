// Overlaps the work on files: it reads items ahead and works on several at once, but finishes them
// in order.
#pragma once
#include <deque>
#include <functional>
#include <future>
#include <optional>

namespace damascene::cli {

/// How many items may be under way. With no readers, one is finished before the next is read.
struct Overlap {
  std::size_t readers = 0;
  std::size_t workers = 1;
  /// What the workers' items may hold together. Of larger items, `least_workers` are worked on and
  /// one is read.
  std::size_t bytes = std::size_t{256} << 20;
  std::size_t least_workers = 2;
};

template <class Item>
struct Steps {
  /// On any thread.
  std::function<Item(std::size_t index)> read;
  std::function<std::size_t(const Item&)> bytes_of;
  /// On the caller's thread, once an item has been read and all before it are finished.
  std::function<Overlap()> start;
  /// Calls `start` while the first item is being read.
  bool starts_early = false;
  /// On any thread.
  std::function<void(Item&)> work;
  /// On the caller's thread, in order. `result.get()` throws what the item's other steps threw.
  std::function<void(std::size_t index, std::future<Item>& result)> finish;
};

/// If `finish` throws, no further item is begun, and those under way are waited for.
template <class Item>
void run_overlapped(std::size_t count, const Steps<Item>& steps) {
  struct Work {
    std::size_t index;
    std::size_t bytes;
    std::future<Item> result;
  };
  // A future from std::async joins its thread when it is destroyed.
  std::deque<std::future<Item>> reading;
  std::deque<Work> working;
  std::optional<Overlap> overlap;
  std::size_t held_bytes = 0;

  const auto finish_oldest = [&] {
    steps.finish(working.front().index, working.front().result);
    held_bytes -= working.front().bytes;
    working.pop_front();
  };
  const auto work = [&](Item item) {
    steps.work(item);
    return item;
  };

  if (steps.starts_early) {
    reading.push_back(std::async(std::launch::async, steps.read, 0));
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

    const Overlap limits = overlap.value_or(Overlap{});
    while (working.size() >= limits.workers ||
           (working.size() >= limits.least_workers && held_bytes + bytes > limits.bytes)) {
      finish_oldest();
    }
    working.push_back({index, bytes,
                       failed ? std::async(std::launch::deferred, failed)
                              : std::async(std::launch::async, work, std::move(*item))});
    held_bytes += bytes;
    if (limits.readers == 0) finish_oldest();

    // An item's size shows only when it is read, so the last one stands for the next.
    while (reading.size() < limits.readers && index + 1 + reading.size() < count &&
           (reading.empty() || held_bytes + (reading.size() + 1) * bytes <= limits.bytes)) {
      reading.push_back(std::async(std::launch::async, steps.read, index + 1 + reading.size()));
    }
  }
  while (!working.empty()) finish_oldest();
}

}  // namespace damascene::cli
