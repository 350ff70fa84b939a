#include <damascene/detector_pool.hpp>

#include "core/bands.hpp"
#include "core/checks.hpp"
#include "core/cuda_status.hpp"
#include "core/parallel.hpp"
#include "detector/map_table.hpp"
#include "detector/scheduler.hpp"
#include "detector/waiting_driver.hpp"

namespace damascene {
namespace {

using namespace detail;
using Mask = View<const std::uint8_t, 2>;

constexpr const char* pool_stage = "pool";

int default_detectors(Backend backend, int gpus, const PoolOptions& pool) {
  // More detectors on one GPU gain nothing, even for small images.
  constexpr int max_detectors = 3;
  // The CPU's one detector takes all threads, and a divided budget would refuse larger images.
  // When launches are checked one by one, a fault could be blamed on another detector's kernel.
  if (backend == Backend::cpu || pool.memory_budget > 0 || waits_after_launches()) return 1;
  // Each detector keeps a core busy while it waits for the GPU.
  return std::clamp((threads_or_cores(pool.threads) / gpus + 1) / 2, 1, max_detectors);
}

}  // namespace

struct DetectorPool::State {
  struct Place {
    Place(const DetectorOptions& options, Context given)
        : context(std::move(given)), driver(context, options) {}

    Context context;
    WaitingDriver driver;
  };
  struct Device {
    ContextOptions where;
    std::vector<std::unique_ptr<Place>> detectors;  ///< Each worker opens its own.
  };
  struct Item {
    DriverJob job;
    std::optional<PoolReport> report;
  };

  void detect(Worker worker, std::span<void* const> items) {
    std::vector<DriverJob> jobs;
    for (void* item : items) {
      const DriverJob& job = jobs.emplace_back(static_cast<Item*>(item)->job);
      // Nobody knows beforehand which GPU an image will get.
      require(memory_of(job.image.samples) == Memory::host && all_in(Memory::host, job.outputs),
              pool_stage, "the image and its maps must lie in host memory");
    }
    Device& device = devices[worker.device];
    std::unique_ptr<Place>& place = device.detectors[worker.number];
    if (!place) place = std::make_unique<Place>(options, Context(device.where));
    std::vector<Report> reports = place->driver.detect(jobs);
    const Context& context = place->context;
    for (std::size_t index = 0; index < items.size(); ++index) {
      static_cast<Item*>(items[index])->report = {std::move(reports[index]), context.backend(),
                                                  context.device(), context.device_name()};
    }
  }

  std::future<PoolReport> submit(const DriverJob& job) {
    // Larger batches gain little, and keep their first image's caller waiting.
    constexpr std::size_t max_batch = 16;
    const Shape<3> shape = shape_of(job.image.samples);
    const bool is_small = shape[0] * shape[1] <= max_shared_pixels;
    const auto item = std::make_shared<Item>(Item{job});
    std::optional<Batching> batching;
    if (is_small && devices.front().where.backend == Backend::cuda &&
        is_network_only(options.model, job))
      batching = {shape, max_batch, item.get(), std::bind_front(&State::detect, this)};
    const auto work = [item, this](Worker worker) {
      if (!item->report) detect(worker, std::array<void*, 1>{item.get()});
      return std::move(*item->report);
    };
    return scheduler->submit(work, is_small, std::move(batching));
  }

  DetectorOptions options;
  std::string fallback_reason;
  std::vector<Device> devices;
  std::unique_ptr<Scheduler> scheduler;
};

DetectorPool::DetectorPool(const DetectorOptions& options, const PoolOptions& pool)
    : state_(std::make_unique<State>()) {
  check_options(options);
  require_range(pool_stage, "detectors_per_device", pool.detectors_per_device, 0, 64);
  require_range(pool_stage, "threads", pool.threads, 0, 4096);
  std::vector<std::optional<int>> devices(pool.devices.begin(), pool.devices.end());
  if (devices.empty()) devices.emplace_back();
  const int sharers = max(pool.detectors_per_device, 1);

  state_->options = options;
  for (const std::optional<int>& device : devices) {
    ContextOptions own{pool.backend, device, divide_up(threads_or_cores(pool.threads), sharers),
                       divide_up(pool.memory_budget, sharers)};
    Context context(own);
    own.backend = context.backend();
    state_->fallback_reason = context.fallback_reason();
    own.device = context.device();
    state_->devices.emplace_back(State::Device{own})
        .detectors.push_back(std::make_unique<State::Place>(options, std::move(context)));
    if (own.backend == Backend::cpu) break;
  }
  const auto gpus = static_cast<int>(state_->devices.size());
  const int each = pool.detectors_per_device > 0 ? pool.detectors_per_device
                                                 : default_detectors(backend(), gpus, pool);
  for (State::Device& device : state_->devices) device.detectors.resize(each);
  state_->scheduler = std::make_unique<Scheduler>(gpus, each, [state = state_.get()](int device) {
    for (auto& extra : std::span(state->devices[device].detectors).subspan(1)) extra.reset();
  });
}

DetectorPool::DetectorPool(DetectorPool&&) noexcept = default;
DetectorPool& DetectorPool::operator=(DetectorPool&&) noexcept = default;
DetectorPool::~DetectorPool() = default;

std::future<PoolReport> DetectorPool::submit(const Image& image, const Maps& maps, Mask mask) {
  return state_->submit({image, {maps}, mask});
}

std::future<PoolReport> DetectorPool::submit_edges(View<const float, 2> edges, const Maps& maps,
                                                   Mask mask) {
  return state_->submit({as_image(edges), {maps}, mask, Input::edges});
}

Backend DetectorPool::backend() const {
  return state_->devices.front().where.backend;
}

const std::string& DetectorPool::fallback_reason() const {
  return state_->fallback_reason;
}

int DetectorPool::concurrency() const {
  return static_cast<int>(state_->devices.size() * state_->devices.front().detectors.size());
}

}  // namespace damascene
