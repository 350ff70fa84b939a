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

PipelineLimits plan_pipeline(const DetectorPool& pool, std::size_t gpus,
                             const SharedOptions& shared) {
  if (pool.backend() == Backend::cpu) {
    // The detector alone takes all the threads that --threads allows.
    return shared.threads > 0 ? PipelineLimits{} : PipelineLimits{.threads = 3, .items = 3};
  }
  constexpr std::size_t max_threads_per_gpu = 16;
  const std::size_t cores = std::min<std::size_t>(thread_count(shared), gpus * max_threads_per_gpu);
  if (cores == 1) return {};
  // The pool forms its batches of the images that wait, beside those that are read and written.
  constexpr std::size_t waiting_for_each_gpu = 64;
  const std::size_t waiting =
      std::max<std::size_t>(gpus * waiting_for_each_gpu, pool.concurrency());
  // The pool's own threads need cores too.
  return {.threads = cores - std::min(2 * gpus, cores / 4),
          .items = waiting + 2 * cores,
          .bytes = gpus * PipelineLimits{}.bytes,
          .min_worked = gpus + 1};
}

OpenPool open_pool(std::size_t images, const DetectorOptions& options, const SharedOptions& shared,
                   bool is_timed) {
  PoolOptions where = pool_options(shared, images);
  // No two images then share a GPU, so that each report's times are its own.
  if (is_timed) where.detectors_per_device = 1;
  return {std::make_unique<DetectorPool>(options, where),
          std::max<std::size_t>(where.devices.size(), 1)};
}

/// Returns how much each pixel takes beside the photo.
std::size_t result_bytes_per_pixel(const Batch& batch, const DetectorOptions& options) {
  detail::MapStorage maps;
  for (const MapOutput& output : batch.outputs) maps.add(*output.map, {1, 1}, options);
  return maps.bytes();
}

void read_edges(Detection& detection) {
  const std::filesystem::path& path = detection.job.edges;
  const detail::Photo& photo = detection.photo;
  const Shape<2> size{photo.shape()[0], photo.shape()[1]};
  detection.visible = photo.visible();
  detection.edges = detail::read_edges(path, detail::size_check(path, "the edge map is", size),
                                       photo.page, detection.visible);
}

void read_place(Detection& detection, const detail::FileSource& source) {
  detail::Photo& photo = detection.photo;
  if (!photo.provenance->stored.is_georeferenced && detection.job.sidecars.files.empty() &&
      !detail::is_tiff(source))
    return;
  photo.georeference = detail::georeference_of(source);
  if (photo.georeference || !photo.provenance->stored.is_georeferenced) return;
  if (detail::has_gdal) {
    detection.warnings.emplace_back(
        "the image is placed only by a camera model or has no coordinate system, so the results "
        "have no georeference; run gdalwarp on it first");
    return;
  }
  detection.has_unread_place = true;
  if (detail::has_plain_geotags(source))
    detection.geotiff = std::make_shared<const detail::FileSource>(source);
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

Batch batch_of(const FileArguments& arguments, const DetectorOptions& options,
               const SharedOptions& shared, OutputFolder& folder, bool is_timed) {
  EarlyPool early_pool;
  const auto open_early = [&](std::size_t images) {
    constexpr std::size_t many = 200;
    const std::size_t ours = images / arguments.writing.shards;
    // A resumed run may have nothing to do, and a memory limit measures a process without a pool.
    if (ours < many || arguments.writing.skip_existing || shared.memory > 0) return;
    early_pool = std::async(std::launch::async, open_pool, ours, std::cref(options),
                            std::cref(shared), is_timed);
  };
  Batch batch(list_jobs(arguments, shared, folder, open_early), shared);
  batch.is_timed = is_timed;
  batch.early_pool = std::move(early_pool);
  return batch;
}

void detect_batch(const Batch& batch, const DetectorOptions& options, const SharedOptions& shared,
                  const FinishImage& finish) {
  std::optional<OpenPool> own_pool;
  DetectorPool* pool = nullptr;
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
  std::deque<std::mutex> timed_turns;
  std::atomic<std::size_t> next_turn = 0;
  Steps<Detection> steps;
  steps.open = [&](std::size_t index) {
    const Job& job = batch.jobs[index];
    if (job.result && job.result->is_abandoned()) throw StackAbandoned();
    detail::FileSource source = job.open();
    for (const MapOutput& output : batch.outputs)
      output.require_room(job, source, shared.photo.page.value_or(job.page), options);
    limit.admit(job, reading_of(job), form);
    return Detection{job, std::move(source)};
  };
  steps.bytes_of = [&,
                    of_maps = result_bytes_per_pixel(batch, options)](const Detection& detection) {
    const std::size_t of_pixel = of_maps + (detection.job.edges.empty() ? 0 : sizeof(float));
    if (!detection.unread) {
      const Shape<3> shape = detection.photo.shape();
      return detection.photo.bytes() + of_pixel * shape[0] * shape[1];
    }
    const detail::ReadingBytes expected =
        detail::reading_bytes(*detection.unread, reading_of(detection.job), form);
    return expected.held + of_pixel * expected.size[0] * expected.size[1];
  };
  steps.read = [&](Detection& detection) {
    const Job& job = detection.job;
    const detail::FileSource source = std::exchange(detection.unread, {}).value();
    detection.photo = detail::read_photo(source, reading_of(job), threads, form);
    if (job.edges.empty()) detection.models_threshold = options.model.threshold;
    detection.maps = {batch.outputs, batch.needs_hierarchy, detection.photo, options,
                      !job.edges.empty()};
    if (!job.edges.empty()) read_edges(detection);
    if (batch.write) read_place(detection, source);
    if (const auto bytes = source.whole_if_read();
        bytes && job.result && job.pages == 1 && !job.pipe)
      job.result->note_input(*bytes);
  };
  steps.start = [&] {
    const OpenPool& opened =
        batch.early_pool.valid()
            ? batch.early_pool.get()
            : own_pool.emplace(open_pool(batch.jobs.size(), options, shared, batch.is_timed));
    pool = opened.detectors.get();
    if (batch.is_timed) timed_turns.resize(opened.gpus);
    warn_of_fallback(pool->fallback_reason(), shared);
    return limit.applies_to(pool->backend()) ? PipelineLimits{}
                                             : plan_pipeline(*pool, opened.gpus, shared);
  };
  steps.starts_early = !batch.jobs.empty() && takes_long_to_read(batch.jobs.front().input);
  steps.submit = [&](Detection& detection) {
    const detail::Photo& photo = detection.photo;
    Maps maps = detection.maps.views();
    // Images that wait in the pool would form a batch and share its times, so each GPU gets one.
    std::unique_lock<std::mutex> turn;
    if (batch.is_timed) turn = std::unique_lock(timed_turns[next_turn++ % timed_turns.size()]);
    detection.awaited_report = limit.submit(detection, *pool, [&](DetectorPool& detectors) {
      if (detection.job.pages > 1 && detection.edges.empty() && detail::sizes_by_pixels(options))
        maps.size = stack_sizes.size_for(detection, detectors, read);
      return detection.edges.empty()
                 ? detectors.submit(photo.image(), maps)
                 : detectors.submit_edges(detection.edges, maps, detection.visible);
    });
    if (batch.is_timed) detection.awaited_report.wait();
  };
  steps.work = [&](Detection& detection) {
    detection.report = detection.awaited_report.get();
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
