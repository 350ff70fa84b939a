#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "damascene/cli/commands.hpp"
#include "damascene/cli/console.hpp"
#include "damascene/cli/jobs.hpp"

namespace damascene::cli {
namespace {

namespace fs = std::filesystem;

void print_report(const fs::path& input, View<const float, 3> image, const Context& context,
                  const Report& report) {
  auto stages = nlohmann::ordered_json::object();
  for (const auto& [stage, milliseconds] : report.stages_ms) stages[stage] = milliseconds;
  print_json({{"input", input.string()},
              {"width", image.shape(1)},
              {"height", image.shape(0)},
              {"backend", name_of(context.backend())},
              {"device", context.device_name()},
              {"stages_ms", stages},
              {"total_ms", report.total_ms},
              {"peak_bytes", report.peak_bytes},
              {"eigenvalues", report.eigenvalues},
              {"converged", report.converged}});
}

}  // namespace

int run_detect(const DetectArguments& arguments, const SharedOptions& shared) {
  const std::vector<MapOutput> outputs =
      plan_outputs(arguments.maps, arguments.format, arguments.output);
  const std::vector<fs::path> inputs = expand_inputs(arguments.inputs);
  refuse_collisions(inputs, outputs);
  const DetectorOptions options = detector_options(shared);

  // Made after the first image is read, so that a bad file is refused without starting CUDA.
  std::optional<Detector> detector;
  const ProgressBar progress("detecting", shared.quiet);
  std::size_t done = 0;
  std::size_t failures = 0;
  for (const fs::path& input : inputs) {
    try {
      const Array<float, 3> image = read_image(input);
      if (!detector) detector.emplace(options, open_context(shared));
      const MapBuffers maps(outputs, image, options.model.eigenvectors);
      const Report report = detector->detect(image, maps.views());
      warn_unless_converged(input, report);
      for (const MapOutput& output : outputs) maps.write(output, input);
      if (!arguments.report.empty()) print_report(input, image, detector->context(), report);
    } catch (const FileError& error) {
      print_error(error.what());
      ++failures;
    } catch (const DeviceError& error) {
      // The next image would fare no better.
      throw DeviceError(detector ? fmt::format("{}: {}", input.string(), error.what())
                                 : error.what());
    } catch (const Error& error) {
      print_error(fmt::format("{}: {}", input.string(), error.what()));
      ++failures;
    }
    progress(++done, inputs.size());
  }
  if (failures > 0 && inputs.size() > 1)
    print_error(fmt::format("{} of {} images failed", failures, inputs.size()));
  return failures > 0 ? exit_failed : exit_done;
}

}  // namespace damascene::cli
