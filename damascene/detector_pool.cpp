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
using Detectors = Scheduler<Detector, PoolReport>;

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

/// `detect(detector)` makes the maps of `samples`.
template <class Detect>
std::future<PoolReport> queue(Detectors& detectors, const Samples& samples, const Maps& maps,
                              const Detect& detect) {
  return detectors.submit(shape_of(samples)[0] * shape_of(samples)[1], [=](Detector& detector) {
    // Nobody knows beforehand which GPU an image will get.
    require(memory_of(samples) == Memory::host && all_on_host(maps), pool_stage,
            "the image and its maps must lie in host memory");
    const Context& context = detector.context();
    return PoolReport{detect(detector), context.backend(), context.device(), context.device_name()};
  });
}

}  // namespace

struct DetectorPool::State {
  Backend backend = Backend::cpu;
  std::string fallback_reason;
  int concurrency = 0;
  std::optional<Detectors> detectors;
};

DetectorPool::DetectorPool(const DetectorOptions& options, const PoolOptions& pool)
    : state_(std::make_unique<State>()) {
  check_options(options);
  require_range(pool_stage, "detectors_per_device", pool.detectors_per_device, 0, 64);
  require_range(pool_stage, "threads", pool.threads, 0, 4096);
  std::vector<std::optional<int>> devices(pool.devices.begin(), pool.devices.end());
  if (devices.empty()) devices.emplace_back();
  const int sharers = max(pool.detectors_per_device, 1);

  std::vector<Detectors::DeviceDetectors> openings;
  for (const std::optional<int>& device : devices) {
    ContextOptions own{pool.backend, device, divide_up(threads_or_cores(pool.threads), sharers),
                       divide_up(pool.memory_budget, sharers)};
    Context context(own);
    state_->backend = own.backend = context.backend();
    state_->fallback_reason = context.fallback_reason();
    own.device = context.device();
    openings.push_back({Detector(options, std::move(context)),
                        [options, own] { return Detector(options, Context(own)); }});
    if (own.backend == Backend::cpu) break;
  }
  const auto gpus = static_cast<int>(openings.size());
  const int each = pool.detectors_per_device > 0 ? pool.detectors_per_device
                                                 : default_detectors(state_->backend, gpus, pool);
  state_->concurrency = gpus * each;
  state_->detectors.emplace(std::move(openings), each);
}

DetectorPool::DetectorPool(DetectorPool&&) noexcept = default;
DetectorPool& DetectorPool::operator=(DetectorPool&&) noexcept = default;
DetectorPool::~DetectorPool() = default;

std::future<PoolReport> DetectorPool::submit(const Image& image, const Maps& maps, Mask mask) {
  return queue(*state_->detectors, image.samples, maps,
               [=](Detector& detector) { return detector.detect(image, maps, mask); });
}

std::future<PoolReport> DetectorPool::submit_edges(View<const float, 2> edges, const Maps& maps,
                                                   Mask mask) {
  return queue(*state_->detectors, as_image(edges), maps,
               [=](Detector& detector) { return detector.detect_from_edges(edges, maps, mask); });
}

Backend DetectorPool::backend() const {
  return state_->backend;
}

const std::string& DetectorPool::fallback_reason() const {
  return state_->fallback_reason;
}

int DetectorPool::concurrency() const {
  return state_->concurrency;
}

}  // namespace damascene
