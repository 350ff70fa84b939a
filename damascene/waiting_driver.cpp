#include "detector/waiting_driver.hpp"

#include <chrono>

#include "core/bands.hpp"
#include "core/context_state.hpp"
#include "detector/models.hpp"
#include "detector/size_choice.hpp"

namespace damascene::detail {
namespace {

/// Waits for the device. Images that went together divide their times.
std::vector<Report> timed_reports(const std::vector<QueuedImages>& queued) {
  std::vector<Report> reports;
  for (const QueuedImages& images : queued) {
    Report report = images.report;
    report.stages_ms = images.timer->totals();
    for (auto& stage : report.stages_ms)
      report.total_ms += stage.second /= static_cast<double>(images.count);
    reports.insert(reports.end(), images.count, report);
  }
  return reports;
}

/// Says whether the host must see the pixels for a mask's box, a ground, a range or a size.
bool pixels_choose(const DetectorOptions& options, const DriverJob& job) {
  const Samples& samples = job.image.samples;
  const Shape<3> shape = shape_of(samples);
  const InputRules& rules = options.model.input;
  const bool is_deep = !holds_floats(samples) && type_maximum(samples) > UINT8_MAX;
  bool chooses = !job.mask.empty() || !takes_bands(options.model, shape[2]) ||
                 (is_deep && rules.stretches && !rules.range && !job.image.range);
  working_scale({shape[0], shape[1]}, options, job.outputs, job.input,
                [&] { return chooses = true; });
  return chooses;
}

}  // namespace

std::vector<std::string> WaitingDriver::settle() {
  executor_of(context_).require_no_capture(
      "it waits for the GPU. Only a network's thin, unthinned and soft maps of an image on the GPU "
      "are queued without that, in C++ by `Detector::queue`. It must have no mask and no alpha, "
      "and a stated size if it is large and a stated range if it is deep");
  return findings_ ? findings_->take() : std::vector<std::string>();
}

std::vector<Report> WaitingDriver::detect(std::span<const DriverJob> batch) {
  const auto start = std::chrono::steady_clock::now();
  const CaptureExemption exemption(context_.device());
  std::vector<std::string> warnings = settle();
  const std::vector<QueuedImages> queued = driver_.queue(batch, {.is_timed = true});
  std::vector<Report> reports = timed_reports(queued);
  std::size_t next = 0;
  try {
    for (const QueuedImages& images : queued) {
      for (Index image = 0; image < images.count; ++image, ++next) {
        if (images.check) images.check->finish(image, reports[next]);
      }
    }
  } catch (const InvalidArgument&) {
    driver_.explain_bad_value(batch[next]);
    throw;
  }
  std::ranges::move(warnings, std::back_inserter(reports.front().warnings));
  // The images of a batch divide the time that no stage accounts for.
  double rest =
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  for (const Report& report : reports) rest -= report.total_ms;
  for (Report& report : reports) report.total_ms += rest / static_cast<double>(batch.size());
  return reports;
}

bool WaitingDriver::can_queue(std::span<const DriverJob> batch) const {
  return std::ranges::all_of(batch, [&](const DriverJob& job) {
    return memory_of(job.image.samples) == Memory::device && all_in(Memory::device, job.outputs) &&
           is_network_only(options().model, job) && !pixels_choose(options(), job);
  });
}

std::future<std::vector<Report>> WaitingDriver::queue(std::span<const DriverJob> batch) {
  const CaptureExemption exemption(context_.device());
  if (!findings_) findings_.emplace(context_);
  const Queueing how{.is_timed = !executor_of(context_).is_captured(), .findings = &*findings_};
  return std::async(std::launch::deferred, [this, queued = driver_.queue(batch, how)] {
    std::vector<std::string> warnings = findings_->take();
    std::vector<Report> reports = timed_reports(queued);
    std::ranges::move(warnings, std::back_inserter(reports.front().warnings));
    return reports;
  });
}

}  // namespace damascene::detail
