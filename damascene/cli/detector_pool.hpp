// Several detectors on one card. A small image leaves much of it idle, which the others then use.
#pragma once
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <damascene/detector.hpp>

namespace damascene::cli {

/// A larger image fills the card by itself, and may need most of its memory.
inline constexpr Index most_shared_pixels = 500'000;

/// Up to `count` detectors, each on a thread of its own. An extra one is opened only when an image
/// finds the first busy. If the card fails a detector, the extra ones close for good and the image
/// goes to the first alone, so that sharing never fails an image.
template <class AnyDetector>
class DetectorPool {
 public:
  DetectorPool(AnyDetector first, std::function<AnyDetector()> open_extra, std::size_t count)
      : first_(std::move(first)), open_extra_(std::move(open_extra)), sharing_(count > 1) {
    try {
      threads_.emplace_back([this] { serve_first(); });
      while (threads_.size() < count) threads_.emplace_back([this] { serve_extra(); });
    } catch (...) {
      close();
      throw;
    }
  }
  DetectorPool(const DetectorPool&) = delete;
  DetectorPool& operator=(const DetectorPool&) = delete;
  ~DetectorPool() { close(); }

  /// Waits for the maps. Any number of threads may call it.
  Report detect(View<const float, 3> image, const Maps& maps,
                View<const std::uint8_t, 2> mask = {}) {
    Lock lock(mutex_);
    std::future<Report> report =
        waiting_.emplace_back(Request{image, maps, mask}).report.get_future();
    changed_.notify_all();
    lock.unlock();
    return report.get();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Request {
    View<const float, 3> image;
    Maps maps;
    View<const std::uint8_t, 2> mask;
    std::promise<Report> report;

    bool is_small() const { return image.shape(0) * image.shape(1) <= most_shared_pixels; }
  };

  bool first_may_start() const {
    if (waiting_.empty()) return false;
    if (!sharing_) return open_extras_ == 0;
    return waiting_.front().is_small() || busy_extras_ == 0;
  }

  void serve_first() {
    Lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return closing_ || first_may_start(); });
      if (closing_) return;
      first_has_small_image_ = waiting_.front().is_small();
      serve_next(lock, [&]() -> AnyDetector& { return first_; });
      first_has_small_image_ = false;
    }
  }

  void serve_extra() {
    std::optional<AnyDetector> detector;
    bool is_counted = false;
    Lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] {
        return closing_ || !sharing_ ||
               (first_has_small_image_ && !waiting_.empty() && waiting_.front().is_small());
      });
      if (closing_ || !sharing_) break;
      if (!std::exchange(is_counted, true)) ++open_extras_;
      ++busy_extras_;
      serve_next(lock, [&]() -> AnyDetector& {
        return detector ? *detector : detector.emplace(open_extra_());
      });
      --busy_extras_;
    }
    // Its memory must be back before the first detector tries alone.
    detector.reset();
    if (is_counted) --open_extras_;
    changed_.notify_all();
  }

  template <class GetDetector>
  void serve_next(Lock& lock, const GetDetector& get_detector) {
    Request request = std::move(waiting_.front());
    waiting_.pop_front();
    const bool was_sharing = sharing_;
    changed_.notify_all();
    lock.unlock();

    Report report;
    std::exception_ptr failure;
    bool try_alone = false;
    try {
      report = get_detector().detect(request.image, request.maps, request.mask);
    } catch (const InvalidArgument&) {
      failure = std::current_exception();
    } catch (...) {
      // Not only OutOfMemory: on a full card, a library that cannot start gives a DeviceError.
      failure = std::current_exception();
      try_alone = was_sharing;
    }

    // Answered under the lock, so that the caller's next image finds this detector free.
    lock.lock();
    if (try_alone) {
      sharing_ = false;
      waiting_.push_front(std::move(request));
    } else if (failure) {
      request.report.set_exception(std::move(failure));
    } else {
      request.report.set_value(std::move(report));
    }
    changed_.notify_all();
  }

  void close() {
    Lock lock(mutex_);
    closing_ = true;
    changed_.notify_all();
    lock.unlock();
    for (std::thread& thread : threads_) thread.join();
  }

  AnyDetector first_;
  std::function<AnyDetector()> open_extra_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Request> waiting_;
  bool sharing_;
  bool closing_ = false;
  bool first_has_small_image_ = false;
  int open_extras_ = 0;
  int busy_extras_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace damascene::cli
