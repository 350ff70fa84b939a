#include "shared_options.hpp"

#include "console.hpp"
#include "core/cuda_status.hpp"
#include "core/parallel.hpp"

namespace damascene::cli {

int thread_count(const SharedOptions& options) {
  return detail::threads_or_cores(options.threads);
}

DetectorOptions detector_options(const SharedOptions& options) {
  DetectorOptions result = options.detector;
  result.model = load_model(options.model);
  result.model.textons = options.textons.value_or(result.model.textons);
  result.model.eigenvectors = options.eigenvectors.value_or(result.model.eigenvectors);
  return result;
}

detail::PhotoOptions photo_options(const SharedOptions& options) {
  detail::PhotoOptions result = options.photo;
  result.threads = thread_count(options);
  return result;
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
  std::vector<std::string> warnings;
  if (!photo.warning.empty()) warnings.push_back(photo.warning);
  if (!report.converged)
    warnings.emplace_back(
        "the eigensolver did not reach the tolerance; the maps come from its best vectors");
  return warnings;
}

void print_warnings(const std::filesystem::path& input, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) print_warning(input.string() + ": " + warning);
}

}  // namespace damascene::cli
