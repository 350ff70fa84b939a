#include "damascene/cli/shared_options.hpp"

#include "core/cuda_status.hpp"
#include "core/parallel.hpp"
#include "damascene/cli/console.hpp"

namespace damascene::cli {
namespace {

Context open_context(const SharedOptions& options, std::optional<int> device) {
  Backend backend = Backend::automatic;
  for (const Backend named : {Backend::cuda, Backend::cpu}) {
    if (options.backend == name_of(named)) backend = named;
  }
  Context context({.backend = backend,
                   .device = device,
                   .threads = options.threads,
                   .memory_budget = options.memory});
  if (!context.fallback_reason().empty() && !options.quiet) {
    print_warning("using the CPU, because " + context.fallback_reason());
  }
  return context;
}

int count_cards() {
  if constexpr (detail::with_cuda) return detail::probe_installation().cards;
  return 0;
}

}  // namespace

const char* name_of(Backend backend) {
  return backend == Backend::cuda ? "cuda" : "cpu";
}

int thread_count(const SharedOptions& options) {
  return options.threads > 0 ? options.threads : detail::available_cores();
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

std::vector<Context> open_contexts(const SharedOptions& options, std::size_t most) {
  std::vector<Context> contexts;
  for (const int device : options.devices) {
    contexts.push_back(open_context(options, device));
    if (contexts.size() == most || contexts.back().backend() == Backend::cpu) break;
  }
  const int cards = options.all_devices && most > 1 && options.backend != "cpu" ? count_cards() : 0;
  for (int device = 0; device < cards && contexts.size() < most; ++device) {
    try {
      contexts.push_back(open_context(options, device));
    } catch (const DeviceError& error) {
      print_warning(error.what());
    }
  }
  if (contexts.empty()) contexts.push_back(open_context(options, {}));
  return contexts;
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
