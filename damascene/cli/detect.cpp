#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "damascene/cli/batch.hpp"
#include "damascene/cli/commands.hpp"
#include "damascene/cli/console.hpp"
#include "damascene/cli/jobs.hpp"

namespace damascene::cli {
namespace {

namespace fs = std::filesystem;

void print_report(const Detection& detection, const UsedDevice& device) {
  const Report& report = detection.report;
  auto stages = nlohmann::ordered_json::object();
  for (const auto& [stage, milliseconds] : report.stages_ms) stages[stage] = milliseconds;
  print_json({{"input", detection.input.string()},
              {"width", detection.image.shape(1)},
              {"height", detection.image.shape(0)},
              {"backend", name_of(device.backend)},
              {"device", device.name},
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

  const bool reports = !arguments.report.empty();
  const ProgressBar progress("detecting", shared.quiet);
  std::size_t done = 0;
  std::size_t failures = 0;
  const auto finish = [&](const fs::path& input, std::future<Detection>& result,
                          const std::optional<UsedDevice>& device) {
    try {
      const Detection detection = result.get();
      warn_unless_converged(input, detection.report);
      if (reports) print_report(detection, *device);
    } catch (const FileError& error) {
      print_error(error.what());
      ++failures;
    } catch (const DeviceError& error) {
      // The next image would fare no better.
      throw DeviceError(device ? fmt::format("{}: {}", input.string(), error.what())
                               : error.what());
    } catch (const Error& error) {
      print_error(fmt::format("{}: {}", input.string(), error.what()));
      ++failures;
    }
    progress(++done, inputs.size());
  };
  detect_batch({.inputs = inputs, .outputs = outputs, .writes_files = true, .is_timed = reports},
               options, shared, finish);
  if (failures > 0 && inputs.size() > 1)
    print_error(fmt::format("{} of {} images failed", failures, inputs.size()));
  return failures > 0 ? exit_failed : exit_done;
}

}  // namespace damascene::cli
