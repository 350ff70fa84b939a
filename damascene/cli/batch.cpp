#include "batch.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "console.hpp"
#include "detector/models.hpp"
#include "interrupts.hpp"
#include "io/files.hpp"
#include "io/georeference.hpp"
#include "io/scored_files.hpp"
#include "overlap.hpp"

namespace damascene::cli {
namespace {

/// Returns whether decoding the file takes at least about as long as CUDA takes to start.
bool takes_long_to_read(const std::filesystem::path& image) {
  constexpr std::uintmax_t large_file = 1'000'000;
  std::error_code error;
  return std::filesystem::file_size(image, error) > large_file && !error;
}

/// A worker sleeps while a detector has its image, so no more than readers + workers are busy.
OverlapLimits plan_overlap(Backend backend, std::size_t cards, const SharedOptions& shared) {
  if (backend == Backend::cpu) {
    // The detector alone takes all the threads that --threads allows.
    return shared.threads > 0 ? OverlapLimits{} : OverlapLimits{.readers = 1, .workers = 2};
  }
  constexpr std::size_t most_threads_per_card = 16;
  const std::size_t threads =
      std::min<std::size_t>(thread_count(shared), cards * most_threads_per_card);
  const std::size_t readers = (3 * threads + 2) / 8;
  return {readers, std::max(threads - readers, cards), cards * OverlapLimits{}.bytes, cards + 1};
}

void read_edges(Detection& detection) {
  const std::filesystem::path& path = detection.job.edges;
  const Index height = detection.photo.shape()[0];
  const Index width = detection.photo.shape()[1];
  const Array<double, 2> strengths =
      detail::read_prediction(path, detail::size_check(path, "the edge map is", {height, width}),
                              detection.photo.page)
          .strengths;
  if (strengths.empty()) detail::throw_file_error(path, "the file holds label maps, not edges");
  const std::span values(strengths.data(), strengths.size());
  const auto [low, high] = std::ranges::minmax(values);
  if (low < high && std::reduce(values.begin(), values.end()) >
                        std::lerp(low, high, 0.6) * static_cast<double>(values.size())) {
    detection.warnings.push_back(path.string() +
                                 ": the map is mostly bright, but edges must be bright on black");
  }
  detection.edges = Array<float, 2>({height, width});
  std::ranges::copy(values, detection.edges.data());
}

void read_place(Detection& detection) {
  detail::Photo& photo = detection.photo;
  photo.georeference = read_georeference(detection.job.input);
  if (detail::has_gdal && !photo.georeference && photo.has_control_points) {
    detection.warnings.emplace_back(
        "the image is placed by control points, so the results have no georeference; run gdalwarp "
        "on it first");
  }
}

}  // namespace

Batch::Batch(std::vector<Job> given_jobs, const SharedOptions& shared)
    : jobs(std::move(given_jobs)) {
  find_companions(jobs, &Job::edges, shared.edges, edge_files);
  find_companions(jobs, &Job::mask, shared.mask, mask_files);
}

std::future<PoolReport> submit(DetectorPool& pool, const detail::Photo& photo, const Maps& maps) {
  return photo.bytes.empty() ? pool.submit(photo.pixels, maps, photo.mask)
                             : pool.submit(photo.bytes, maps, photo.mask);
}

void detect_batch(const Batch& batch, const DetectorOptions& options, const SharedOptions& shared,
                  const FinishImage& finish) {
  std::optional<DetectorPool> pool;
  const RasterOptions common_reading = photo_options(shared, options.model);
  const int threads = thread_count(shared);
  const bool draws_on_image =
      batch.needs_hierarchy || std::ranges::any_of(batch.outputs, &MapOutput::is_overlay);
  const detail::Form form = batch.needs_stored_bands ? detail::Form::floats_and_stored
                            : draws_on_image         ? detail::Form::floats
                                                     : detail::Form::bytes_if_plain;
  Steps<Detection> steps;
  steps.read = [&](std::size_t index) {
    const Job& job = batch.jobs[index];
    RasterOptions reading = common_reading;
    reading.mask = job.mask;
    if (shared.all_pages) reading.page = job.page;
    Detection detection{job, detail::read_photo(job.input, reading, threads, form)};
    if (const Index bands = detection.photo.shape()[2];
        !detail::takes_bands(options.model, bands)) {
      detail::throw_file_error(
          job.input,
          fmt::format("the image has {} bands, and the model takes {}; give --bands LIST", bands,
                      detail::text_of_bands(options.model)));
    }
    if (detection.job.edges.empty()) detection.models_threshold = options.model.threshold;
    detection.maps = {batch.outputs, batch.needs_hierarchy, detection.photo, options.model};
    if (!job.edges.empty()) read_edges(detection);
    if (batch.write || reduces_by_default(shared)) read_place(detection);
    return detection;
  };
  steps.bytes_of = [](const Detection& detection) {
    return sizeof(float) * (detection.photo.pixels.size() + detection.photo.stored.size() +
                            detection.edges.size()) +
           detection.photo.bytes.size() + detection.maps.bytes();
  };
  steps.start = [&] {
    PoolOptions where = pool_options(shared, batch.jobs.size());
    // No two images then share a card, so that each report's times are its own.
    if (batch.is_timed) where.detectors_per_device = 1;
    warn_of_fallback(pool.emplace(options, where).fallback_reason(), shared);
    return plan_overlap(pool->backend(), std::max<std::size_t>(where.devices.size(), 1), shared);
  };
  steps.starts_early = !batch.jobs.empty() && takes_long_to_read(batch.jobs.front().input);
  steps.work = [&](Detection& detection) {
    const detail::Photo& photo = detection.photo;
    Maps maps = detection.maps.views();
    // A map's pixels have a size on the ground, which its user chose.
    if (reduces_by_default(shared) && !photo.georeference && !photo.has_control_points)
      maps.size = auto_size;
    detection.report =
        (detection.edges.empty() ? submit(*pool, photo, maps)
                                 : pool->submit_edges(detection.edges, maps, photo.mask))
            .get();
    std::ranges::move(warnings_about(detection.photo, detection.report),
                      std::back_inserter(detection.warnings));
    const InterruptGuard guard;
    if (batch.write) batch.write(detection);
  };
  steps.finish = [&](std::size_t index, std::future<Detection>& result) {
    finish(batch.jobs[index], result);
  };
  run_overlapped(batch.jobs.size(), steps);
}

int detect_each(const Batch& batch, const SharedOptions& shared,
                const std::function<void(const Detection&)>& on_result) {
  const ProgressBar progress("detecting", shared.quiet);
  const std::size_t count = batch.jobs.size();
  std::size_t done = 0;
  std::vector<std::string> failed;
  const auto finish = [&](const Job& job, std::future<Detection>& result) {
    const auto fail = [&](const std::string& message) {
      print_error(message);
      failed.push_back(job.title());
    };
    try {
      const Detection detection = result.get();
      if (job.page == 1) print_note_about(job.input, detection.photo, shared);
      print_warnings(job.title(), detection.warnings);
      on_result(detection);
    } catch (const FileError& error) {
      fail(error.what());
    } catch (const DeviceError& error) {
      // The next image would fare no better.
      throw DeviceError(fmt::format("{}: {}{}", job.input.string(), error.what(),
                                    count == 1
                                        ? ""
                                        : fmt::format("\nStopped after {} of {} images. To resume, "
                                                      "run the same command with --skip-existing.",
                                                      done, count)));
    } catch (const std::bad_alloc&) {
      fail(job.title() + ": the host ran out of memory");
    } catch (const std::exception& error) {
      fail(fmt::format("{}: {}", job.title(), error.what()));
    }
    progress(++done, count);
  };
  detect_batch(batch, detector_options(shared), shared, finish);
  if (!failed.empty() && count > 1)
    print_error(
        fmt::format("{} of {} images failed: {}", failed.size(), count, fmt::join(failed, ", ")));
  return failed.empty() ? exit_done : exit_failed;
}

}  // namespace damascene::cli
