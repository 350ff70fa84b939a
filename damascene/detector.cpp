#include <damascene/detector.hpp>

#include <fmt/format.h>

#include "core/bands.hpp"
#include "core/checks.hpp"
#include "core/context_state.hpp"
#include "core/cuda_status.hpp"
#include "core/interruption.hpp"
#include "detector/scheduler.hpp"
#include "detector/waiting_driver.hpp"

namespace damascene {

using namespace detail;
using Mask = View<const std::uint8_t, 2>;

namespace {

template <class Sample>
std::vector<Image> each_image(View<const Sample, 4> batch) {
  std::vector<Image> images;
  images.reserve(batch.shape(0));
  for (Index image = 0; image < batch.shape(0); ++image) images.emplace_back(batch[image]);
  return images;
}

std::vector<DriverJob> jobs_of(const std::vector<Image>& images, const std::vector<Maps>& maps,
                               View<const std::uint8_t, 3> masks) {
  require(maps.size() == images.size(), "detector", "a batch needs maps for each image");
  if (masks.data() != nullptr && !images.empty()) {
    const Shape<3> shape = shape_of(images.front().samples);
    require_shape("detector", "masks", masks.shape(),
                  Shape<3>{std::ssize(images), shape[0], shape[1]});
  }
  std::vector<DriverJob> jobs;
  jobs.reserve(images.size());
  for (Index image = 0; image < std::ssize(images); ++image)
    jobs.push_back({images[image], {maps[image]}, masks[image]});
  return jobs;
}

template <class Result>
std::future<Result> ready(Result result) {
  std::promise<Result> promise;
  promise.set_value(std::move(result));
  return promise.get_future();
}

/// A small image leaves most of a GPU idle, and much of its time is the host's. So a batch is
/// shared among this many workers, each with its own stream.
int count_workers(Context& context, Index pixels) {
  constexpr int max_workers = 8;  // More gain nothing on an H100.
  // The CPU's one detector takes all threads, and a budget is for one context.
  const bool may_share = context.backend() == Backend::cuda &&
                         executor_of(context).budget() == SIZE_MAX && pixels <= max_shared_pixels &&
                         !waits_after_launches();
  return may_share ? min(context.state().threads, max_workers) : 1;
}

}  // namespace

struct Detector::State {
  State(const DetectorOptions& options, Context given)
      : context(std::move(given)), driver(context, options) {}

  /// A batch that ran out of memory went on alone, but the next one may share the GPU again.
  void start_workers(int workers) {
    if (!extras.empty()) return;
    scheduler.emplace(1, workers, [this](int /*device*/) { extras.clear(); });
    extras.resize(workers - 1);
  }

  /// Returns the future of some images' reports. A lone worker is the caller, who works on demand.
  std::future<std::vector<Report>> submit(std::span<const DriverJob> jobs, int workers,
                                          const std::atomic<bool>& must_stop) {
    if (workers == 1)
      return std::async(std::launch::deferred, [this, jobs] { return driver.detect(jobs); });
    return scheduler->submit([this, jobs, &must_stop](Worker worker) {
      if (must_stop) return std::vector<Report>();
      if (worker.number == 0) return driver.detect(jobs);
      std::unique_ptr<State>& extra = extras[worker.number - 1];
      if (!extra)
        extra = std::make_unique<State>(driver.options(),
                                        Context({Backend::cuda, context.device(), 1}));
      return extra->driver.detect(jobs);
    });
  }

  Context context;
  WaitingDriver driver;
  std::vector<std::unique_ptr<State>> extras;
  std::optional<Scheduler> scheduler;
};

Detector::Detector(const DetectorOptions& options, Context context)
    : state_(std::make_unique<State>(options, std::move(context))) {}

Detector::Detector(Detector&&) noexcept = default;
Detector& Detector::operator=(Detector&&) noexcept = default;
Detector::~Detector() = default;

Report Detector::detect(const Image& image, const Maps& maps, Mask mask) {
  return state_->driver.detect({image, {maps}, mask});
}

std::vector<Report> Detector::detect_batch(View<const std::uint8_t, 4> images,
                                           const std::vector<Maps>& maps,
                                           View<const std::uint8_t, 3> masks) {
  return detect_batch(each_image(images), maps, masks);
}

std::vector<Report> Detector::detect_batch(View<const float, 4> images,
                                           const std::vector<Maps>& maps,
                                           View<const std::uint8_t, 3> masks) {
  return detect_batch(each_image(images), maps, masks);
}

std::vector<Report> Detector::detect_batch(const std::vector<Image>& images,
                                           const std::vector<Maps>& maps,
                                           View<const std::uint8_t, 3> masks) {
  const std::vector<DriverJob> jobs = jobs_of(images, maps, masks);
  if (jobs.empty()) return {};
  // The search for a bad image below would swallow what is wrong with earlier calls.
  std::vector<std::string> warnings = state_->driver.settle();
  const Shape<3> shape = shape_of(images.front().samples);
  // Images that go through the network together fill the GPU, and have no copies to overlap.
  const bool goes_together = state_->driver.can_queue(jobs);
  const int workers =
      jobs.size() > 1 && !goes_together ? count_workers(context(), shape[0] * shape[1]) : 1;
  if (workers > 1) {
    // The other streams must not overtake what the caller has queued on this one.
    context().synchronize();
    state_->start_workers(workers);
  }

  // A worker queues a run of up to eight images, and then waits once. All get as many runs.
  const Index rounds = max<Index>(2, divide_up(std::ssize(jobs), Index{8} * workers));
  const std::size_t run =
      goes_together ? jobs.size() : divide_up(std::ssize(jobs), rounds * workers);
  std::atomic<bool> must_stop = false;
  std::vector<std::future<std::vector<Report>>> runs;
  std::vector<Report> reports;
  const auto stop_workers = [&] {
    must_stop = true;
    for (const auto& rest : runs) {
      if (workers > 1 && rest.valid()) rest.wait();
    }
  };
  try {
    runs.reserve(jobs.size());
    for (std::size_t first = 0; first < jobs.size(); first += run)
      runs.push_back(state_->submit(std::span(jobs).subspan(first, min(run, jobs.size() - first)),
                                    workers, must_stop));
    for (auto& next : runs) {
      Interruptible::poll();
      std::ranges::move(next.get(), std::back_inserter(reports));
    }
  } catch (const InvalidArgument&) {
    stop_workers();  // The images that are left run one by one below, which finds the bad one.
  } catch (...) {
    stop_workers();
    throw;
  }
  try {
    while (reports.size() < jobs.size())
      reports.push_back(state_->driver.detect(jobs[reports.size()]));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{} (image {} of the batch)", error.what(), reports.size()));
  }
  std::ranges::move(warnings, std::back_inserter(reports.front().warnings));
  return reports;
}

std::future<Report> Detector::queue(const Image& image, const Maps& maps, Mask mask) {
  const DriverJob job{image, {maps}, mask};
  if (!state_->driver.can_queue({&job, 1})) return ready(state_->driver.detect(job));
  return std::async(std::launch::deferred, [reports = state_->driver.queue({&job, 1})]() mutable {
    return std::move(reports.get().front());
  });
}

std::future<std::vector<Report>> Detector::queue_batch(const std::vector<Image>& images,
                                                       const std::vector<Maps>& maps,
                                                       View<const std::uint8_t, 3> masks) {
  const std::vector<DriverJob> jobs = jobs_of(images, maps, masks);
  if (jobs.empty() || !state_->driver.can_queue(jobs))
    return ready(detect_batch(images, maps, masks));
  return state_->driver.queue(jobs);
}

std::vector<std::string> Detector::synchronize() {
  std::vector<std::string> warnings = state_->driver.settle();
  context().synchronize();
  return warnings;
}

Report Detector::detect_from_edges(View<const float, 2> edges, const Maps& maps, Mask mask) {
  return state_->driver.detect({as_image(edges), {maps}, mask, Input::edges});
}

Context& Detector::context() {
  return state_->context;
}

const DetectorOptions& Detector::options() const {
  return state_->driver.options();
}

}  // namespace damascene
