#include "detector/waiting_driver.hpp"

#include <chrono>

#include <fmt/format.h>

#include "text/hints.hpp"

namespace damascene::detail {
namespace {

void read_check(const ImageCheck& check, bool is_rescaled, Report& report) {
  const ImageCheck::Result values = check.finish();
  report.gray = values.is_gray;
  if (is_rescaled || values.low == values.high || values.high - values.low > 0.25F) return;
  report.warnings.push_back(fmt::format(
      "the image uses a narrow range, so contours will be faint; it spans {:.0f} % of the way from "
      "black to white: {}",
      100 * (values.high - values.low), text_of(Hint::give_a_range)));
}

}  // namespace

std::vector<Report> WaitingDriver::detect(std::span<const DriverJob> batch) {
  const auto start = std::chrono::steady_clock::now();
  while (timers_.size() < batch.size()) timers_.emplace_back(context_);
  std::vector<Report> reports;
  double all_stages = 0;
  for (QueuedImage& image : driver_.queue(batch, timers_)) {
    try {
      if (image.check) read_check(*image.check, image.is_rescaled, image.report);
    } catch (const InvalidArgument&) {
      driver_.explain_bad_value(batch[reports.size()]);
      throw;
    }
    image.report.stages_ms = timers_[reports.size()].totals();
    for (const auto& stage : image.report.stages_ms) image.report.total_ms += stage.second;
    all_stages += reports.emplace_back(std::move(image.report)).total_ms;
  }
  // The images of a batch divide the time that no stage accounts for.
  const std::chrono::duration<double, std::milli> all = std::chrono::steady_clock::now() - start;
  for (Report& report : reports)
    report.total_ms += (all.count() - all_stages) / static_cast<double>(batch.size());
  return reports;
}

}  // namespace damascene::detail
