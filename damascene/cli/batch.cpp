#include "damascene/cli/batch.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include <fmt/format.h>

#include "bsds/inputs.hpp"
#include "core/parallel.hpp"
#include "damascene/cli/console.hpp"
#include "damascene/cli/detector_pool.hpp"
#include "damascene/cli/pipeline.hpp"
#include "io/files.hpp"

namespace damascene::cli {
namespace {

namespace fs = std::filesystem;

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

Array<float, 3> read_edges(const fs::path& path, View<const float, 3> image) {
  const Array<double, 2> strengths = bsds::read_prediction(path).strengths;
  if (strengths.empty()) detail::throw_file_error(path, "the file holds label maps, not edges");
  if (strengths.shape() != Shape<2>{image.shape(0), image.shape(1)}) {
    detail::throw_file_error(
        path, fmt::format("the edge map is {}x{}, but the image is {}x{}", strengths.shape(0),
                          strengths.shape(1), image.shape(0), image.shape(1)));
  }
  const std::span values(strengths.data(), strengths.size());
  const auto [low, high] = std::ranges::minmax(values);
  if (low < high && std::reduce(values.begin(), values.end()) >
                        std::lerp(low, high, 0.6) * static_cast<double>(values.size()))
    print_warning(path.string() + ": the map is mostly bright, but edges must be bright on black");
  Array<float, 3> edges({image.shape(0), image.shape(1), 1});
  std::ranges::copy(values, edges.data());
  return edges;
}

/// Takes edge maps or images through one call.
struct BatchDetector {
  Detector detector;
  bool takes_edges;

  Report detect(View<const float, 3> input, const Maps& maps) {
    if (!takes_edges) return detector.detect(input, maps);
    return detector.detect_from_edges({input.data(), {input.shape(0), input.shape(1)}}, maps);
  }
};

}  // namespace

void detect_batch(const Batch& batch, const DetectorOptions& options, const SharedOptions& shared,
                  const FinishImage& finish) {
  std::optional<DetectorPool<BatchDetector>> detectors;
  std::optional<UsedDevice> device;
  const bool takes_edges = !batch.edges.empty();
  const auto open_extra = [&] {
    Context context({.backend = Backend::cuda, .device = shared.device, .threads = shared.threads});
    return BatchDetector{Detector(options, std::move(context)), takes_edges};
  };

  Steps<Detection> steps;
  steps.read = [&](std::size_t index) {
    Detection detection{batch.inputs[index], read_image(batch.inputs[index])};
    detection.maps = {batch.outputs, batch.needs_hierarchy, detection.image,
                      options.model.eigenvectors};
    if (takes_edges) detection.edges = read_edges(batch.edges.at(detection.input), detection.image);
    if (batch.write) detection.georeference = detail::read_georeference(detection.input);
    return detection;
  };
  steps.bytes_of = [](const Detection& detection) {
    return sizeof(float) * (detection.image.size() + detection.edges.size()) +
           detection.maps.bytes();
  };
  steps.start = [&] {
    Context context = open_context(shared);
    const UsedDevice opened{context.backend(), context.device_name()};
    detectors.emplace(BatchDetector{Detector(options, std::move(context)), takes_edges}, open_extra,
                      count_detectors(opened.backend, batch, shared));
    device = opened;
    return plan_overlap(opened.backend, shared);
  };
  steps.work = [&](Detection& detection) {
    detection.report =
        detectors->detect(takes_edges ? detection.edges : detection.image, detection.maps.views());
    if (batch.write) batch.write(detection);
  };
  steps.finish = [&](std::size_t index, std::future<Detection>& result) {
    finish(batch.inputs[index], result, device);
  };
  run_pipeline(batch.inputs.size(), steps);
}

int detect_each(const Batch& batch, const SharedOptions& shared,
                const std::function<void(const Detection&, const UsedDevice&)>& tell) {
  const ProgressBar progress("detecting", shared.quiet);
  std::size_t done = 0;
  std::size_t failures = 0;
  const auto finish = [&](const fs::path& input, std::future<Detection>& result,
                          const std::optional<UsedDevice>& device) {
    try {
      const Detection detection = result.get();
      warn_unless_converged(input, detection.report);
      tell(detection, *device);
    } catch (const FileError& error) {
      print_error(error.what());
      ++failures;
    } catch (const DeviceError& error) {
      // The next image would fare no better.
      throw DeviceError(device ? fmt::format("{}: {}", input.string(), error.what())
                               : error.what());
    } catch (const Error& error) {
      print_error(fmt::format("{}: {}", input.string(), error.what()));
      ++failures;
    }
    progress(++done, batch.inputs.size());
  };
  detect_batch(batch, detector_options(shared), shared, finish);
  if (failures > 0 && batch.inputs.size() > 1)
    print_error(fmt::format("{} of {} images failed", failures, batch.inputs.size()));
  return failures > 0 ? exit_failed : exit_done;
}

}  // namespace damascene::cli
