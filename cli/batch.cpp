#include "batch.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "console.hpp"
#include "interrupts.hpp"
#include "io/files.hpp"
#include "io/georeference.hpp"
#include "io/scored_files.hpp"
#include "memory_limit.hpp"
#include "pipeline.hpp"
#include "series.hpp"

namespace damascene::cli {
namespace {

/// Returns whether decoding the file takes at least about as long as CUDA takes to start.
bool takes_long_to_read(const std::filesystem::path& image) {
  constexpr std::uintmax_t large_file = 1'000'000;
  std::error_code error;
  return std::filesystem::file_size(image, error) > large_file && !error;
}

/// A worker sleeps while a detector has its image, so no more than readers + workers are busy.
PipelineLimits plan_pipeline(Backend backend, std::size_t gpus, const SharedOptions& shared) {
  if (backend == Backend::cpu) {
    // The detector alone takes all the threads that --threads allows.
    return shared.threads > 0 ? PipelineLimits{} : PipelineLimits{.readers = 1, .workers = 2};
  }
  constexpr std::size_t max_threads_per_gpu = 16;
  const std::size_t threads =
      std::min<std::size_t>(thread_count(shared), gpus * max_threads_per_gpu);
  const std::size_t readers = (3 * threads + 2) / 8;
  return {readers, std::max(threads - readers, gpus), gpus * PipelineLimits{}.bytes, gpus + 1};
}

void read_edges(Detection& detection) {
  const std::filesystem::path& path = detection.job.edges;
  const detail::Photo& photo = detection.photo;
  const Shape<2> size{photo.shape()[0], photo.shape()[1]};
  detection.edges = detail::read_edges(path, detail::size_check(path, "the edge map is", size),
                                       photo.page, photo.visible());
}

void read_place(Detection& detection, const detail::FileSource& source) {
  detail::Photo& photo = detection.photo;
  if (!photo.provenance->stored.is_georeferenced && detection.job.sidecars.files.empty() &&
      !detail::is_tiff(source))
    return;
  photo.georeference = detail::georeference_of(source);
  if (photo.georeference || !photo.provenance->stored.is_georeferenced) return;
  detection.warnings.emplace_back(
      !detail::has_gdal ? "this build has no GDAL, so the results have no georeference"
                        : "the image is placed only by a camera model or has no coordinate system, "
                          "so the results have no georeference; run gdalwarp on it first");
}

/// A stack's other pages end with this once one of them has failed.
struct StackAbandoned {};

void write_result(const Batch& batch, Detection& detection) {
  const Job& job = detection.job;
  const InterruptGuard guard;
  if (!job.result) return batch.write(detection);
  try {
    job.result->write([&] { batch.write(detection); });
    if (job.pages == 1) detection.notes = job.result->publish();
  } catch (...) {
    if (job.pages == 1) job.result->abandon();
    throw;
  }
  for (const std::filesystem::path& file : job.result->take_temporaries())
    remove_on_interrupt(file);
}

void finish_page(Detection& detection, PageStacks& stacks) {
  const Job& job = detection.job;
  const InterruptGuard guard;
  stacks.add(job, detection.stack_pages);
  if (job.page == job.pages) detection.notes = job.result->publish();
}

/// `StackSizes` chooses each stack's working size by its first page that can tell.
class StackSizes {
 public:
  Index size_for(const Detection& detection, DetectorPool& pool,
                 const std::function<detail::Photo(const Job&)>& read) {
    const Shape<2> size{detection.photo.shape()[0], detection.photo.shape()[1]};
    if (!detail::may_be_reduced(size)) return full_size;
    const std::lock_guard lock(mutex_);
    if (!stacks_.contains(detection.job.input)) {
      SeriesSize series;
      Job job = detection.job;
      for (job.page = 1; job.page <= job.pages && series.is_open(); ++job.page)
        job.page == detection.job.page ? series.consider(pool, detection.photo)
                                       : series.consider(pool, read(job));
      stacks_[job.input] = series;
    }
    return stacks_.at(detection.job.input).size_for(size);
  }

 private:
  std::mutex mutex_;
  std::map<std::filesystem::path, SeriesSize> stacks_;
};

}  // namespace

Batch::Batch(std::vector<Job> given_jobs, const SharedOptions& shared)
    : jobs(std::move(given_jobs)) {
  find_companions(jobs, &Job::edges, shared.edges, edge_files);
  find_companions(jobs, &Job::mask, shared.mask, mask_files);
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
  const auto reading_of = [&](const Job& job) {
    RasterOptions reading = common_reading;
    reading.mask = job.mask;
    if (job.pages > 1) reading.page = job.page;
    return reading;
  };
  const auto read = [&](const Job& job) {
    return detail::read_photo(job.open(), reading_of(job), threads, form);
  };
  MemoryLimit limit(batch, options, shared);
  StackSizes stack_sizes;
  Steps<Detection> steps;
  steps.read = [&](std::size_t index) {
    const Job& job = batch.jobs[index];
    if (job.result && job.result->is_abandoned()) throw StackAbandoned();
    const detail::FileSource source = job.open();
    for (const MapOutput& output : batch.outputs)
      output.require_room(job, source, shared.photo.page.value_or(job.page), options);
    limit.admit(job, reading_of(job), form);
    Detection detection{job, detail::read_photo(source, reading_of(job), threads, form)};
    if (detection.job.edges.empty()) detection.models_threshold = options.model.threshold;
    detection.maps = {batch.outputs, batch.needs_hierarchy, detection.photo, options};
    if (!job.edges.empty()) read_edges(detection);
    if (batch.write) read_place(detection, source);
    return detection;
  };
  steps.bytes_of = [](const Detection& detection) {
    return detection.photo.bytes() + sizeof(float) * detection.edges.size() +
           detection.maps.bytes();
  };
  steps.start = [&] {
    PoolOptions where = pool_options(shared, batch.jobs.size());
    // No two images then share a GPU, so that each report's times are its own.
    if (batch.is_timed) where.detectors_per_device = 1;
    warn_of_fallback(pool.emplace(options, where).fallback_reason(), shared);
    if (limit.applies_to(pool->backend())) return PipelineLimits{};
    return plan_pipeline(pool->backend(), std::max<std::size_t>(where.devices.size(), 1), shared);
  };
  steps.starts_early = !batch.jobs.empty() && takes_long_to_read(batch.jobs.front().input);
  steps.work = [&](Detection& detection) {
    const detail::Photo& photo = detection.photo;
    Maps maps = detection.maps.views();
    limit.detect(detection, *pool, [&](DetectorPool& detectors) {
      if (detection.job.pages > 1 && detection.edges.empty() && detail::sizes_by_pixels(options))
        maps.size = stack_sizes.size_for(detection, detectors, read);
      detection.report =
          (detection.edges.empty() ? detectors.submit(photo.image(), maps)
                                   : detectors.submit_edges(detection.edges, maps, photo.visible()))
              .get();
    });
    std::ranges::move(warnings_about(detection.photo, detection.report),
                      std::back_inserter(detection.warnings));
    if (batch.write) write_result(batch, detection);
  };
  steps.finish = [&](std::size_t index, std::future<Detection>& result) {
    finish(batch.jobs[index], result);
  };
  run_pipeline(batch.jobs.size(), steps);
}

int detect_each(const Batch& batch, const DetectorOptions& options, const SharedOptions& shared,
                const std::function<void(const Detection&)>& on_result) {
  const ProgressBar progress("detecting", shared.quiet);
  const std::size_t count = batch.jobs.size();
  std::size_t done = 0;
  std::vector<std::string> failed;
  PageStacks stacks;
  const auto finish = [&](const Job& job, std::future<Detection>& result) {
    const auto fail = [&](const std::string& message) {
      print_error(message);
      failed.push_back(job.title());
      if (job.result) job.result->abandon();
      stacks.clear();
    };
    if (job.pages > 1 && job.result && job.result->is_abandoned()) return progress(++done, count);
    try {
      Detection detection = result.get();
      if (job.pages > 1 && job.result) finish_page(detection, stacks);
      for (const std::string& note : detection.notes) print_note(note);
      if (job.page == 1) print_notes_about(job.input, detection.photo, detection.report, shared);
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
  detect_batch(batch, options, shared, finish);
  const auto images = std::ranges::count(batch.jobs, 1, &Job::page);
  if (!failed.empty() && images > 1)
    print_error(
        fmt::format("{} of {} images failed: {}", failed.size(), images, fmt::join(failed, ", ")));
  return failed.empty() ? exit_done : exit_failed;
}

}  // namespace damascene::cli
