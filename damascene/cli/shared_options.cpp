#include "shared_options.hpp"

#include <fmt/format.h>

#include "console.hpp"
#include "core/cuda_status.hpp"
#include "core/parallel.hpp"
#include "detector/models.hpp"

namespace damascene::cli {

int thread_count(const SharedOptions& options) {
  return detail::threads_or_cores(options.threads);
}

DetectorOptions detector_options(const SharedOptions& options) {
  DetectorOptions result = options.detector;
  result.model = load_model(options.model);
  result.size = options.size.value_or(0);
  result.model.textons = options.textons.value_or(result.model.textons);
  result.model.eigenvectors = options.eigenvectors.value_or(result.model.eigenvectors);
  return result;
}

bool reduces_by_default(const SharedOptions& options) {
  return !options.size && options.model == detail::reducing_model &&
         options.detector.spectral_window == 0 && options.edges.empty();
}

RasterOptions photo_options(const SharedOptions& options, const Model& model) {
  RasterOptions result = options.photo;
  if (result.bands.empty() && !result.all_bands) result.bands = model.bands;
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
    pool.devices = detail::usable_cards(images, problems);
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
  if (!report.converged)
    warnings.emplace_back(
        "the eigensolver did not reach the tolerance; the maps come from its best vectors");
  return warnings;
}

void print_warnings(const std::string& input, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) print_warning(fmt::format("{}: {}", input, warning));
}

void print_note_about(const std::string& input, const detail::Photo& photo,
                      const SharedOptions& options) {
  if (!photo.note.empty() && !options.quiet) print_note(input + ": " + photo.note);
}

}  // namespace damascene::cli
