#include "detector/scheduler.hpp"

#include <algorithm>
#include <utility>

#include <damascene/error.hpp>

namespace damascene::detail {

Scheduler::Scheduler(int devices, int workers_per_device, std::function<void(int)> close_extras)
    : workers_per_device_(workers_per_device),
      close_extras_(std::move(close_extras)),
      devices_(devices) {
  try {
    for (int device = 0; device < devices; ++device) {
      devices_[device].is_shared = workers_per_device > 1;
      add_seat(device);
    }
  } catch (...) {
    close();
    throw;
  }
}

Scheduler::~Scheduler() {
  close();
}

void Scheduler::close() {
  std::unique_lock lock(mutex_);
  is_idle_.wait(lock, [&] { return unfinished_ == 0; });
  is_closing_ = true;
  lock.unlock();
  for (Device& device : devices_) {
    for (Seat& seat : device.seats) {
      seat.has_news.notify_one();
      seat.thread.join();
    }
  }
}

void Scheduler::enqueue(Request request) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(request));
  ++unfinished_;
  dispatch();
}

void Scheduler::add_seat(int device) {
  std::deque<Seat>& seats = devices_[device].seats;
  const Worker worker{device, static_cast<int>(seats.size())};
  Seat& seat = seats.emplace_back();
  try {
    seat.thread = std::thread(&Scheduler::serve, this, std::ref(seat), worker);
  } catch (...) {
    seats.pop_back();
    throw;
  }
}

Scheduler::Seat* Scheduler::seat_for(const Request& request) {
  const auto is_free = [](const Seat& seat) { return !seat.request; };
  for (Device& device : devices_) {
    const bool may_share = device.is_shared && request.is_small;
    if (may_share ? is_free(device.seats[0]) : std::ranges::all_of(device.seats, is_free))
      return &device.seats[0];
  }
  for (int number = 0; request.is_small && number < std::ssize(devices_); ++number) {
    std::deque<Seat>& seats = devices_[number].seats;
    if (!devices_[number].is_shared || (seats[0].request && !seats[0].request->is_small)) continue;
    if (const auto free = std::ranges::find_if(seats, is_free); free != seats.end()) return &*free;
    if (std::ssize(seats) >= workers_per_device_) continue;
    try {
      add_seat(number);
      return &seats.back();
    } catch (const std::system_error&) {
      // The system has no more threads, so the work waits for one of those that run.
    }
  }
  return nullptr;
}

void Scheduler::dispatch() {
  for (Seat* seat = nullptr; !waiting_.empty() && (seat = seat_for(waiting_.front())) != nullptr;) {
    seat->request = std::move(waiting_.front());
    waiting_.pop_front();
    seat->has_news.notify_one();
  }
}

void Scheduler::run_batch(Request& request, Worker worker, std::unique_lock<std::mutex>& lock) {
  const Batching batching = *std::exchange(request.batching, {});
  std::vector<Request> others;
  std::vector<void*> items{batching.item};
  // Work that is further back than this would overtake too much.
  std::size_t reach = 4 * batching.most;
  for (auto next = waiting_.begin();
       next != waiting_.end() && items.size() < batching.most && reach-- > 0;) {
    if (!next->batching || next->batching->key != batching.key) {
      ++next;
      continue;
    }
    items.push_back(std::exchange(next->batching, {})->item);
    others.push_back(std::move(*next));
    next = waiting_.erase(next);
  }
  if (others.empty()) return;
  lock.unlock();
  try {
    batching.run(worker, items);
    for (const Request& other : others) other.run(worker);
  } catch (...) {
    lock.lock();
    waiting_.insert(waiting_.begin(), others.begin(), others.end());
    return;
  }
  for (const Request& other : others) other.publish(nullptr);
  others.clear();
  lock.lock();
  unfinished_ -= std::ssize(items) - 1;
}

void Scheduler::serve(Seat& seat, Worker worker) {
  std::unique_lock lock(mutex_);
  Device& device = devices_[worker.device];
  while (seat.has_news.wait(lock, [&] { return is_closing_ || seat.request; }), seat.request) {
    std::optional<Request> request = seat.request;
    // Work that began beside other work gets a second try, even if the sharing has ended since.
    const auto is_busy = [](const Seat& any) { return any.request.has_value(); };
    const bool is_alone = !device.is_shared && std::ranges::count_if(device.seats, is_busy) == 1 &&
                          worker.number == 0;
    const bool closes_extras = is_alone && std::exchange(device.must_close_extras, false);
    if (request->batching && !closes_extras) run_batch(*request, worker, lock);
    lock.unlock();

    std::exception_ptr failure;
    bool tries_again = false;
    try {
      if (closes_extras) close_extras_(worker.device);
      request->run(worker);
    } catch (const InvalidArgument&) {
      failure = std::current_exception();
    } catch (...) {
      // Any other error is retried, as on a full GPU a library fails to start with a DeviceError.
      failure = std::current_exception();
      tries_again = !is_alone && close_extras_;
    }

    // The result is set under the lock, so that the caller's next work finds this worker free.
    lock.lock();
    seat.request.reset();
    if (tries_again) {
      device.is_shared = false;
      device.must_close_extras = true;
      waiting_.push_front(std::move(*request));
    } else {
      request->publish(failure);
      if (--unfinished_ == 0) is_idle_.notify_all();
    }
    dispatch();
    // The work's memory may be large, and other workers need not wait while it is freed.
    lock.unlock();
    request.reset();
    lock.lock();
  }
}

}  // namespace damascene::detail
