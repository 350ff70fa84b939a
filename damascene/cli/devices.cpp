#include "damascene/cli/devices.hpp"

#include <algorithm>
#include <cstdlib>

namespace damascene::cli {
namespace {

// For each card.
constexpr std::size_t most_detectors = 3;
constexpr std::size_t most_threads = 12;

/// A worker sleeps while a detector has its image, so no more than readers + workers are busy.
Overlap plan_overlap(Backend backend, std::size_t cards, const SharedOptions& shared) {
  if (backend == Backend::cpu) {
    // The detector alone takes all the threads that --threads allows.
    return shared.threads > 0 ? Overlap{} : Overlap{.readers = 1, .workers = 2};
  }
  const std::size_t threads = std::min<std::size_t>(thread_count(shared), cards * most_threads);
  const std::size_t readers = (threads + 2) / 4;
  return {readers, std::max(threads - readers, cards), cards * Overlap{}.bytes, cards + 1};
}

std::size_t count_detectors(std::size_t cards, std::size_t images, const SharedOptions& shared) {
  // With several, a fault could be blamed on another detector's kernel.
  const char* sync = std::getenv("DAMASCENE_SYNC");
  const bool seeks_a_fault = sync != nullptr && std::string_view(sync) == "1";
  // Each would have the whole budget.
  if (seeks_a_fault || shared.memory > 0) return 1;
  // Each keeps a core busy while it waits for the card.
  return std::min({most_detectors, images, (thread_count(shared) / cards + 1) / 2});
}

}  // namespace

Report Devices::Worker::detect(View<const float, 3> input, const Maps& maps,
                               View<const std::uint8_t, 2> mask) {
  if (!takes_edges) return detector.detect(input, maps, mask);
  return detector.detect_from_edges({input.data(), {input.shape(0), input.shape(1)}}, maps, mask);
}

Devices::Devices(const DetectorOptions& options, const SharedOptions& shared, std::size_t images,
                 bool is_timed) {
  std::vector<Context> contexts = open_contexts(shared, images);
  const Backend backend = contexts.front().backend();
  const std::size_t detectors =
      backend == Backend::cpu || is_timed ? 1 : count_detectors(contexts.size(), images, shared);
  const bool takes_edges = !shared.edges.empty();
  for (Context& context : contexts) {
    names_.push_back({backend, context.device(), context.device_name()});
    const ContextOptions same{
        .backend = backend, .device = context.device(), .threads = shared.threads};
    pools_.emplace_back(
        Worker{Detector(options, std::move(context)), takes_edges},
        [=] {
          return Worker{Detector(options, Context(same)), takes_edges};
        },
        detectors);
  }
  loads_.resize(pools_.size());
  overlap_ = plan_overlap(backend, pools_.size(), shared);
}

void Devices::detect(Detection& detection) {
  struct Turn {
    explicit Turn(Devices& owner) : devices(owner) {
      const std::lock_guard lock(devices.mutex_);
      device = std::ranges::min_element(devices.loads_) - devices.loads_.begin();
      ++devices.loads_[device];
    }
    ~Turn() {
      const std::lock_guard lock(devices.mutex_);
      --devices.loads_[device];
    }
    Devices& devices;
    std::size_t device;
  } const turn(*this);
  detection.device = names_[turn.device];
  detection.report =
      pools_[turn.device].detect(detection.edges.empty() ? detection.photo.pixels : detection.edges,
                                 detection.maps.views(), detection.photo.mask);
}

}  // namespace damascene::cli
