// A pipeline has many items under way at once, but finishes them in order. Its threads take the
// next step that is due by themselves, since waking a thread for each step costs more than a small
// item's step takes.
#pragma once
#include <algorithm>

#include "detector/scheduler.hpp"

namespace damascene::cli {

/// `PipelineLimits` limit the items under way. With no threads, items run strictly one at a time,
/// on the caller's thread.
struct PipelineLimits {
  std::size_t threads = 0;
  std::size_t items = 1;
  /// The items may hold this many bytes together. However large they are, `min_worked` of them are
  /// worked on while one more is read.
  std::size_t bytes = std::size_t{256} << 20;
  std::size_t min_worked = 2;
};

/// An item goes through `open`, `read`, `submit` and `work` on any threads, unless one of them
/// throws.
template <class Item>
struct Steps {
  /// `open` takes little memory, but learns what `bytes_of` needs.
  std::function<Item(std::size_t index)> open;
  /// `bytes_of` says what an item holds, or will hold once it is read.
  std::function<std::size_t(const Item&)> bytes_of;
  std::function<void(Item&)> read;
  /// `start` runs on the caller's thread, once an item is read and all earlier ones are finished.
  std::function<PipelineLimits()> start;
  /// If this is set, `start` runs while the first item is being read.
  bool starts_early = false;
  /// `submit` hands the item to somebody else, for whom `work` waits. So far more items can be
  /// there than the pipeline has threads. Every item that is submitted is also worked on.
  std::function<void(Item&)> submit;
  std::function<void(Item&)> work;
  /// `finish` runs in order on the caller's thread. `result.get()` rethrows the item's error.
  std::function<void(std::size_t index, std::future<Item>& result)> finish;
};

template <class Item>
class Pipeline {
 public:
  Pipeline(std::size_t count, const Steps<Item>& steps) : count_(count), steps_(steps) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    has_step_.notify_all();
  }

  void run() {
    std::optional<PipelineLimits> limits;
    while (finished_ < count_) {
      Slot slot{.index = finished_};
      const auto read = [&] {
        return slot.attempt([&] { steps_.read(slot.item.emplace(steps_.open(slot.index))); });
      };
      if (steps_.starts_early && !limits) {
        const std::future<bool> reading = std::async(std::launch::async, read);
        limits = steps_.start();
      } else if (read() && !limits) {
        slot.attempt([&] { limits = steps_.start(); });
      }
      slot.attempt([&] { steps_.submit(*slot.item); });
      if (limits && limits->threads > 0 && !slot.failure) return overlap(std::move(slot), *limits);
      slot.attempt([&] { steps_.work(*slot.item); });
      finish(slot);
      ++finished_;
    }
  }

 private:
  enum class Due { open, read, work, finish };

  struct Slot {
    /// Runs a step unless an earlier one has failed, and returns whether all is well.
    bool attempt(const std::function<void()>& step) {
      try {
        if (!failure) step();
      } catch (...) {
        failure = std::current_exception();
        item.reset();
      }
      return !failure;
    }

    std::size_t index;
    Due due = Due::open;
    bool is_taken = false;
    std::size_t bytes = 0;  ///< This much is counted in `held_bytes_`.
    std::size_t needed_bytes = 0;
    std::optional<Item> item;
    std::exception_ptr failure;
  };

  void finish(Slot& slot) const {
    std::promise<Item> promise;
    slot.failure ? promise.set_exception(slot.failure) : promise.set_value(std::move(*slot.item));
    slot.item.reset();
    std::future<Item> result = promise.get_future();
    steps_.finish(slot.index, result);
  }

  void overlap(Slot first, const PipelineLimits& limits) {
    limits_ = limits;
    first.due = Due::work;
    held_bytes_ = last_bytes_ = first.bytes = steps_.bytes_of(*first.item);
    slots_.push_back(std::move(first));
    threads_.emplace(1, INT32_MAX);
    for (std::size_t left = std::min(limits.threads, count_ - finished_); left > 0; --left) {
      threads_->submit([this](detail::Worker) {
        serve();
        return true;
      });
    }
    std::unique_lock lock(mutex_);
    while (finished_ < count_) {
      can_finish_.wait(lock, [&] { return !slots_.empty() && slots_.front().due == Due::finish; });
      Slot& oldest = slots_.front();
      lock.unlock();
      finish(oldest);
      lock.lock();
      held_bytes_ -= oldest.bytes;
      slots_.pop_front();
      ++finished_;
      has_step_.notify_one();
    }
  }

  bool may_read(std::size_t index, std::size_t bytes) const {
    return !is_stopping_ &&
           (index <= finished_ + limits_.min_worked || held_bytes_ + bytes <= limits_.bytes);
  }

  bool may_work(std::size_t index) const {
    return is_stopping_ || index < finished_ + limits_.min_worked || held_bytes_ <= limits_.bytes;
  }

  void count_bytes(Slot& slot, std::size_t bytes) {
    held_bytes_ += bytes - slot.bytes;
    slot.bytes = bytes;
  }

  Slot* oldest_with(Due due) {
    const auto found = std::ranges::find_if(
        slots_, [&](const Slot& slot) { return slot.due == due && !slot.is_taken; });
    return found == slots_.end() ? nullptr : &*found;
  }

  /// Reading comes first, so that as many items as possible are submitted.
  Slot* next_slot() {
    const std::size_t next = finished_ + slots_.size();
    if (Slot* opened = oldest_with(Due::read)) {
      if (may_read(opened->index, opened->needed_bytes)) {
        count_bytes(*opened, opened->needed_bytes);
        return opened;
      }
    } else if (next < count_ && slots_.size() < limits_.items && may_read(next, last_bytes_)) {
      // The last item's size serves as the estimate until this one is open.
      count_bytes(slots_.emplace_back(Slot{.index = next}), last_bytes_);
      return &slots_.back();
    }
    Slot* submitted = oldest_with(Due::work);
    return submitted != nullptr && may_work(submitted->index) ? submitted : nullptr;
  }

  /// Returns the step that follows.
  Due take_step(Slot& slot) const {
    if (slot.due == Due::work) {
      steps_.work(*slot.item);
      return Due::finish;
    }
    if (slot.due == Due::open) {
      slot.needed_bytes = steps_.bytes_of(slot.item.emplace(steps_.open(slot.index)));
      return Due::read;
    }
    steps_.read(*slot.item);
    slot.needed_bytes = steps_.bytes_of(*slot.item);
    steps_.submit(*slot.item);
    return Due::work;
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      Slot* slot = nullptr;
      has_step_.wait(lock, [&] { return (slot = next_slot()) != nullptr || is_stopping_; });
      if (slot == nullptr) return;
      slot->is_taken = true;
      lock.unlock();
      // More steps may be due, and each thread that finds one wakes the next.
      has_step_.notify_one();
      Due next = Due::finish;
      slot->attempt([&] { next = take_step(*slot); });
      lock.lock();
      slot->is_taken = false;
      slot->due = next;
      if (next != Due::finish) last_bytes_ = slot->needed_bytes;
      count_bytes(*slot, next == Due::read || slot->failure ? 0 : slot->needed_bytes);
      if (next == Due::finish && slot->index == finished_) can_finish_.notify_one();
    }
  }

  std::size_t count_;
  const Steps<Item>& steps_;
  PipelineLimits limits_;
  std::mutex mutex_;
  std::condition_variable has_step_;
  std::condition_variable can_finish_;
  std::deque<Slot> slots_;  ///< These are the items under way, from the oldest on.
  std::size_t finished_ = 0;
  std::size_t held_bytes_ = 0;
  std::size_t last_bytes_ = 0;
  bool is_stopping_ = false;
  /// It comes last, so that the steps under way end before anything that they use.
  std::optional<detail::Scheduler> threads_;
};

/// Runs the steps on `count` items. If `finish` throws, it reads no further item, and waits for
/// those that have been submitted.
template <class Item>
void run_pipeline(std::size_t count, const Steps<Item>& steps) {
  Pipeline<Item>(count, steps).run();
}

}  // namespace damascene::cli
