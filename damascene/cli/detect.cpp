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
  Batch batch{.outputs = plan_outputs(arguments.maps, arguments.format, arguments.output),
              .is_timed = !arguments.report.empty()};
  if (!shared.edges.empty() && std::ranges::count(arguments.maps, "textons") > 0)
    throw UsageError("--edges replaces the local cues, so there is no --map textons");
  batch.inputs = expand_inputs(arguments.inputs);
  batch.edges = find_companions(batch.inputs, shared.edges, "--edges");
  refuse_collisions(batch.inputs, {&batch.edges}, [&](const fs::path& input) {
    std::vector<fs::path> paths(batch.outputs.size());
    std::ranges::transform(batch.outputs, paths.begin(),
                           [&](const MapOutput& output) { return output.path_for(input); });
    return paths;
  });
  batch.write = [&](const Detection& detection) {
    for (const MapOutput& output : batch.outputs) {
      detection.maps.write(output, detection.input);
      if (detection.georeference)
        detail::attach_georeference(output.path_for(detection.input), *detection.georeference);
    }
  };
  return detect_each(batch, shared, [&](const Detection& detection, const UsedDevice& device) {
    if (batch.is_timed) print_report(detection, device);
  });
}

}  // namespace damascene::cli
