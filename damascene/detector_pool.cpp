#include <damascene/detector_pool.hpp>

#include "core/bands.hpp"
#include "core/checks.hpp"
#include "core/cuda_status.hpp"
#include "core/parallel.hpp"
#include "detector/driver.hpp"
#include "detector/map_table.hpp"
#include "detector/scheduler.hpp"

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
  /// `detect(detector)` makes the maps of `samples`.
  std::future<PoolReport> submit(const Samples& samples, const Maps& maps,
                                 const std::function<Report(Detector&)>& detect) {
    const auto work = [=, this](Worker worker) {
      // Nobody knows beforehand which GPU an image will get.
      require(memory_of(samples) == Memory::host && all_on_host(maps), pool_stage,
              "the image and its maps must lie in host memory");
      Device& device = devices[worker.device];
      std::optional<Detector>& slot = device.detectors[worker.number];
      Detector& detector = slot ? *slot : slot.emplace(options, Context(device.where));
      const Context& context = detector.context();
      return PoolReport{detect(detector), context.backend(), context.device(),
                        context.device_name()};
    };
    return scheduler->submit(work,
                             shape_of(samples)[0] * shape_of(samples)[1] <= max_shared_pixels);
  }

  struct Device {
    ContextOptions where;
    std::vector<std::optional<Detector>> detectors;  ///< Each worker opens its own.
  };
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
        .detectors.emplace_back(Detector(options, std::move(context)));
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
  return state_->submit(image.samples, maps,
                        [=](Detector& detector) { return detector.detect(image, maps, mask); });
}

std::future<PoolReport> DetectorPool::submit_edges(View<const float, 2> edges, const Maps& maps,
                                                   Mask mask) {
  return state_->submit(as_image(edges), maps, [=](Detector& detector) {
    return detector.detect_from_edges(edges, maps, mask);
  });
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
