#pragma once
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include <damascene/view.hpp>

namespace damascene::detail {

/// A larger image fills a GPU by itself, and may need most of its memory.
inline constexpr Index max_shared_pixels = 500'000;

/// A `Worker` is a thread. Each device has a first one, with the number 0, and perhaps extra ones.
struct Worker {
  int device;
  int number;
};

/// Waiting work with the same `key` may be done at once. `run` gets each one's `item`, and leaves
/// a result there, which that work then only returns. If it throws, each is done on its own.
struct Batching {
  Shape<3> key;
  std::size_t most;
  void* item;
  std::function<void(Worker, std::span<void* const> items)> run;
};

/// The `Scheduler` gives work to workers in the order of its arrival, for a pool's detectors, a
/// batch's, and the program's readers and writers. An extra worker starts only for work that finds
/// no first one free.
class Scheduler {
 public:
  /// With `close_extras`, work that fails on a shared device is tried again by a first worker, so
  /// that sharing fails nothing. That device's extra workers then stop for good, and the function
  /// frees what they held. An `InvalidArgument` is never tried again.
  Scheduler(int devices, int workers_per_device, std::function<void(int device)> close_extras = {});
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  /// Finishes all work first.
  ~Scheduler();

  /// Returns the future of `work(worker)`. Unless it `is_small`, it has a device to itself.
  template <class Work, class Result = std::invoke_result_t<Work&, Worker>>
  std::future<Result> submit(Work work, bool is_small = true,
                             std::optional<Batching> batching = {}) {
    struct State {
      Work work;
      std::optional<Result> result;
      std::promise<Result> promise;
    };
    const auto state = std::make_shared<State>(State{std::move(work)});
    std::future<Result> future = state->promise.get_future();
    enqueue({is_small, [state](Worker worker) { state->result.emplace(state->work(worker)); },
             [state](const std::exception_ptr& failure) {
               failure ? state->promise.set_exception(failure)
                       : state->promise.set_value(std::move(*state->result));
             },
             std::move(batching)});
    return future;
  }

 private:
  struct Request {
    bool is_small;
    std::function<void(Worker)> run;
    std::function<void(const std::exception_ptr&)> publish;
    std::optional<Batching> batching;
  };
  struct Seat {
    std::optional<Request> request;
    std::condition_variable has_news;
    std::thread thread;
  };
  struct Device {
    std::deque<Seat> seats;
    bool is_shared = false;
    bool must_close_extras = false;
  };

  void enqueue(Request request);
  void add_seat(int device);
  Seat* seat_for(const Request& request);
  void dispatch();
  /// Does waiting work together with `request`, and finishes that work.
  void run_batch(Request& request, Worker worker, std::unique_lock<std::mutex>& lock);
  void serve(Seat& seat, Worker worker);
  void close();

  int workers_per_device_;
  std::function<void(int)> close_extras_;
  std::mutex mutex_;
  std::condition_variable is_idle_;
  std::deque<Device> devices_;
  std::deque<Request> waiting_;
  Index unfinished_ = 0;
  bool is_closing_ = false;
};

}  // namespace damascene::detail
