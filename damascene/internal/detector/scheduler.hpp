// The scheduler shares a queue of images among several detectors on each of several devices. It is
// a template, so that tests can use mock detectors.
#pragma once
#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <damascene/error.hpp>
#include <damascene/view.hpp>

namespace damascene::detail {

/// A larger image fills a GPU by itself, and may need most of its memory.
inline constexpr Index max_shared_pixels = 500'000;

/// A `Scheduler` gives each detector a thread. A device's first detector is always open, and an
/// extra one opens only when an image finds no first one free. If a detector fails on a shared
/// device, the extra ones there close for good and the image is tried again,
/// so that sharing never fails an image.
template <class AnyDetector, class Result>
class Scheduler {
 public:
  using Work = std::function<Result(AnyDetector&)>;

  struct DeviceDetectors {
    AnyDetector first;
    std::function<AnyDetector()> open_extra;
  };

  Scheduler(std::vector<DeviceDetectors> openings, std::size_t detectors_per_device) {
    for (DeviceDetectors& opening : openings)
      devices_.push_back({std::move(opening), detectors_per_device > 1});
    try {
      for (Device& device : devices_) {
        threads_.emplace_back([this, &device] { serve_first(device); });
        for (std::size_t extra = 1; extra < detectors_per_device; ++extra)
          threads_.emplace_back([this, &device] { serve_extra(device); });
      }
    } catch (...) {
      close();
      throw;
    }
  }
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  /// Finishes all work first.
  ~Scheduler() { close(); }

  std::future<Result> submit(Index pixels, Work work) {
    const Lock lock(mutex_);
    Request& request = waiting_.emplace_back(Request{pixels <= max_shared_pixels, std::move(work)});
    ++unfinished_;
    changed_.notify_all();
    return request.result.get_future();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Request {
    bool is_small;
    Work work;
    std::promise<Result> result;
  };

  struct Device : DeviceDetectors {
    bool is_shared;
    bool first_is_busy = false;
    bool first_has_small_image = false;
    int open_extras = 0;
    int busy_extras = 0;
  };

  bool first_may_start(const Device& device) const {
    if (waiting_.empty() || device.first_is_busy) return false;
    if (!device.is_shared) return device.open_extras == 0;
    return waiting_.front().is_small || device.busy_extras == 0;
  }

  bool extra_may_start(const Device& device) const {
    return device.first_has_small_image && !waiting_.empty() && waiting_.front().is_small &&
           std::ranges::none_of(devices_, [&](const Device& any) { return first_may_start(any); });
  }

  void serve_first(Device& device) {
    Lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return is_closing_ || first_may_start(device); });
      if (is_closing_) return;
      device.first_is_busy = true;
      device.first_has_small_image = waiting_.front().is_small;
      serve_next(lock, device, [&]() -> AnyDetector& { return device.first; });
      device.first_is_busy = device.first_has_small_image = false;
    }
  }

  void serve_extra(Device& device) {
    std::optional<AnyDetector> detector;
    bool is_counted = false;
    Lock lock(mutex_);
    while (true) {
      changed_.wait(lock,
                    [&] { return is_closing_ || !device.is_shared || extra_may_start(device); });
      if (is_closing_ || !device.is_shared) break;
      if (!std::exchange(is_counted, true)) ++device.open_extras;
      ++device.busy_extras;
      serve_next(lock, device, [&]() -> AnyDetector& {
        return detector ? *detector : detector.emplace(device.open_extra());
      });
      --device.busy_extras;
    }
    // This detector's memory must be freed before the first detector retries alone.
    detector.reset();
    if (is_counted) --device.open_extras;
    changed_.notify_all();
  }

  template <class GetDetector>
  void serve_next(Lock& lock, Device& device, const GetDetector& get_detector) {
    Request request = std::move(waiting_.front());
    waiting_.pop_front();
    const bool was_shared = device.is_shared;
    changed_.notify_all();
    lock.unlock();

    Result result{};
    std::exception_ptr failure;
    bool tries_again = false;
    try {
      result = request.work(get_detector());
    } catch (const InvalidArgument&) {
      failure = std::current_exception();
    } catch (...) {
      // Any other error is retried, as on a full GPU a library fails to start with a DeviceError.
      failure = std::current_exception();
      tries_again = was_shared;
    }

    // The result is set under the lock, so that the caller's next image finds this detector free.
    lock.lock();
    if (tries_again) {
      device.is_shared = false;
      waiting_.push_front(std::move(request));
    } else {
      failure ? request.result.set_exception(std::move(failure))
              : request.result.set_value(std::move(result));
      --unfinished_;
    }
    changed_.notify_all();
  }

  void close() {
    Lock lock(mutex_);
    changed_.wait(lock, [&] { return unfinished_ == 0; });
    is_closing_ = true;
    changed_.notify_all();
    lock.unlock();
    for (std::thread& thread : threads_) thread.join();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Device> devices_;
  std::deque<Request> waiting_;
  std::size_t unfinished_ = 0;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace damascene::detail
