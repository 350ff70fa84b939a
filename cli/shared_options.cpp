#include "shared_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "console.hpp"
#include "core/cuda_status.hpp"
#include "core/parallel.hpp"
#include "detector/models.hpp"
#include "detector/precision_names.hpp"

namespace damascene::cli {

int thread_count(const SharedOptions& options) {
  return detail::threads_or_cores(options.threads);
}

DetectorOptions detector_options(const SharedOptions& options) {
  DetectorOptions result = options.detector;
  result.model = load_model(options.model);
  return result;
}

std::filesystem::path model_file_of(const SharedOptions& options) {
  return std::ranges::count(detail::model_names(), options.model) > 0 ? "" : options.model;
}

std::string method_of(const SharedOptions& options, const DetectorOptions& detector) {
  const GpbSettings settings = detail::settings_of(detector);
  const RasterOptions& photo = options.photo;
  const ValueRange range = photo.range.value_or(ValueRange{1, 0});
  // A built-in network that gets other weights also gets another record of its training.
  return fmt::format(
      "{} {} {}{}", model_file_of(options).empty() ? options.model : "",
      detail::training_record(detector.model),
      std::tuple(settings.textons, settings.eigenvectors, detector.tolerance,
                 detector.spectral_pixels, detector.spectral_window, detector.scale, detector.size,
                 range.low, range.high, range.in_percent, photo.bands, photo.all_bands,
                 photo.page.value_or(0), options.edges.empty(), options.mask.empty()),
      detector.precision == Precision::automatic ? "" : detail::name_of(detector.precision));
}

RasterOptions photo_options(const SharedOptions& options, const Model& model) {
  RasterOptions result = options.photo;
  result.model = model;
  if (!result.bands.empty() && !detail::takes_bands(model, std::ssize(result.bands))) {
    throw UsageError(fmt::format("--bands names {}, and the model takes {}", result.bands.size(),
                                 detail::text_of_bands(model)));
  }
  return result;
}

void refuse_all_pages(const SharedOptions& options, const char* what) {
  if (options.all_pages) throw UsageError(fmt::format("{} takes one page; give --pages N", what));
}

PoolOptions pool_options(const SharedOptions& options, std::size_t images) {
  PoolOptions pool{detail::backend_named(options.backend), options.devices, options.threads,
                   options.memory};
  if (pool.devices.size() > images) pool.devices.resize(images);
  if (options.all_devices && images > 1 && pool.backend != Backend::cpu) {
    std::vector<std::string> problems;
    pool.devices = detail::usable_gpus(images, problems);
    for (const std::string& problem : problems) print_warning(problem);
  }
  return pool;
}

void warn_of_fallback(const std::string& reason, const SharedOptions& options) {
  if (!reason.empty() && !options.quiet) print_warning("using the CPU, because " + reason);
}

Context open_context(const SharedOptions& options) {
  const PoolOptions pool = pool_options(options, 1);
  Context context(
      {.backend = pool.backend,
       .device = pool.devices.empty() ? std::nullopt : std::optional(pool.devices.front()),
       .threads = pool.threads,
       .memory_budget = pool.memory_budget});
  warn_of_fallback(context.fallback_reason(), options);
  return context;
}

std::vector<std::string> warnings_about(const detail::Photo& photo, const Report& report) {
  std::vector<std::string> warnings = photo.warnings;
  warnings.insert(warnings.end(), report.warnings.begin(), report.warnings.end());
  return warnings;
}

void print_warnings(const std::string& input, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) print_warning(fmt::format("{}: {}", input, warning));
}

void print_notes_about(const std::string& input, const detail::Photo& photo, const Report& report,
                       const SharedOptions& options) {
  if (options.quiet) return;
  if (!photo.note.empty()) print_note(input + ": " + photo.note);
  const auto [height, width, bands] = photo.shape();
  if (options.detector.size <= 0 && options.detector.scale == 1 &&
      report.size < std::max(height, width)) {
    print_note(
        fmt::format("{}: this photograph of {}x{} is reduced to a longer side of {} to find its "
                    "objects; --size full keeps all detail",
                    input, width, height, report.size));
  }
}

}  // namespace damascene::cli
