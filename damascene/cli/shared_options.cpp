#include "damascene/cli/shared_options.hpp"

#include "damascene/cli/console.hpp"

namespace damascene::cli {

const char* name_of(Backend backend) {
  return backend == Backend::cuda ? "cuda" : "cpu";
}

DetectorOptions detector_options(const SharedOptions& options) {
  Model model = load_model(options.model);
  model.textons = options.textons.value_or(model.textons);
  model.eigenvectors = options.eigenvectors.value_or(model.eigenvectors);
  return {model, options.tolerance};
}

Context open_context(const SharedOptions& options) {
  Backend backend = Backend::automatic;
  for (const Backend named : {Backend::cuda, Backend::cpu}) {
    if (options.backend == name_of(named)) backend = named;
  }
  Context context({.backend = backend, .device = options.device, .threads = options.threads});
  if (!context.fallback_reason().empty() && !options.quiet) {
    print_warning("using the CPU, because " + context.fallback_reason());
  }
  return context;
}

void warn_unless_converged(const std::filesystem::path& input, const Report& report) {
  if (report.converged) return;
  print_warning(
      input.string() +
      ": the eigensolver did not reach the tolerance; the maps come from its best vectors");
}

}  // namespace damascene::cli
