#include "damascene/cli/batch.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/parallel.hpp"
#include "damascene/cli/detector_pool.hpp"
#include "damascene/cli/pipeline.hpp"

namespace damascene::cli {
namespace {

constexpr std::size_t most_detectors = 3;
constexpr std::size_t most_threads = 12;

std::size_t thread_count(const SharedOptions& shared) {
  return shared.threads > 0 ? shared.threads : detail::available_cores();
}

/// A worker sleeps while a detector has its image, so no more than readers + workers are busy.
Overlap plan_overlap(Backend backend, const SharedOptions& shared) {
  if (backend == Backend::cpu) {
    // The detector alone takes all the threads that --threads allows.
    return shared.threads > 0 ? Overlap{} : Overlap{.readers = 1, .workers = 2};
  }
  const std::size_t threads = std::min(thread_count(shared), most_threads);
  const std::size_t readers = (threads + 2) / 4;
  return {.readers = readers, .workers = threads - readers};
}

std::size_t count_detectors(Backend backend, const Batch& batch, const SharedOptions& shared) {
  // With several, a fault could be blamed on another detector's kernel.
  const char* sync = std::getenv("DAMASCENE_SYNC");
  const bool seeks_a_fault = sync != nullptr && std::string_view(sync) == "1";
  if (backend == Backend::cpu || batch.is_timed || seeks_a_fault) return 1;
  // Each keeps a core busy while it waits for the card.
  return std::min({most_detectors, batch.inputs.size(), (thread_count(shared) + 1) / 2});
}

}  // namespace

void detect_batch(const Batch& batch, const DetectorOptions& options, const SharedOptions& shared,
                  const FinishImage& finish) {
  std::optional<DetectorPool<Detector>> detectors;
  std::optional<UsedDevice> device;
  const auto open_extra = [&] {
    return Detector(
        options,
        Context({.backend = Backend::cuda, .device = shared.device, .threads = shared.threads}));
  };

  Steps<Detection> steps;
  steps.read = [&](std::size_t index) {
    Array<float, 3> image = read_image(batch.inputs[index]);
    MapBuffers maps(batch.outputs, image, options.model.eigenvectors);
    return Detection{batch.inputs[index], std::move(image), std::move(maps)};
  };
  steps.bytes_of = [](const Detection& detection) {
    return sizeof(float) * detection.image.size() + detection.maps.bytes();
  };
  steps.start = [&] {
    Context context = open_context(shared);
    const UsedDevice opened{context.backend(), context.device_name()};
    detectors.emplace(Detector(options, std::move(context)), open_extra,
                      count_detectors(opened.backend, batch, shared));
    device = opened;
    return plan_overlap(opened.backend, shared);
  };
  steps.work = [&](Detection& detection) {
    detection.report = detectors->detect(detection.image, detection.maps.views());
    if (!batch.writes_files) return;
    for (const MapOutput& output : batch.outputs) detection.maps.write(output, detection.input);
  };
  steps.finish = [&](std::size_t index, std::future<Detection>& result) {
    finish(batch.inputs[index], result, device);
  };
  run_pipeline(batch.inputs.size(), steps);
}

}  // namespace damascene::cli
