#include <nlohmann/json.hpp>

#include "batch.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "io/files.hpp"
#include "page_stacks.hpp"

namespace damascene::cli {
namespace {

void print_report(const Detection& detection, const SharedOptions& shared) {
  const PoolReport& report = detection.report;
  const std::optional<int>& card = report.device;
  auto stages = nlohmann::ordered_json::object();
  for (const auto& [stage, milliseconds] : report.stages_ms) stages[stage] = milliseconds;
  print_json({{"input", detection.job.input.string()},
              {"page", shared.photo.page.value_or(detection.job.page)},
              {"width", detection.photo.shape()[1]},
              {"height", detection.photo.shape()[0]},
              {"size", report.size},
              {"backend", name_of(report.backend)},
              {"device", report.device_name},
              {"card", card ? nlohmann::ordered_json(*card) : nullptr},
              {"stages_ms", stages},
              {"total_ms", report.total_ms},
              {"peak_bytes", report.peak_bytes},
              {"spectral_scale", report.spectral_scale},
              {"eigenvalues", report.eigenvalues},
              {"converged", report.converged}});
}

}  // namespace

int run_detect(const DetectArguments& arguments, const SharedOptions& shared) {
  const std::vector<MapOutput> outputs =
      plan_outputs(arguments.maps, arguments.format, arguments.files.output, arguments.drawing);
  if (!shared.edges.empty() && std::ranges::count(arguments.maps, "textons") > 0)
    throw UsageError("--edges replaces the local cues, so there is no --map textons");
  if (shared.detector.spectral_window > 0 && std::ranges::count(arguments.maps, "eigenvectors") > 0)
    throw UsageError(
        "with --spectral-window each window has its own vectors, so there is no --map "
        "eigenvectors");
  if (!arguments.report.empty() && detail::is_standard_stream(arguments.files.output))
    throw UsageError("--report and -o - would both write to stdout");

  Batch batch(list_jobs(arguments.files, shared), shared);
  batch.outputs = outputs;
  batch.is_timed = !arguments.report.empty();
  select_jobs(
      batch.jobs, arguments.files,
      [&](const Job& job) {
        std::vector<Output> paths(outputs.size());
        std::ranges::transform(outputs, paths.begin(), [&](const MapOutput& output) {
          return Output{output.path_for(job)};
        });
        return paths;
      },
      outputs.front().holds_pages());
  PageStacks<float> stacks(detail::write_strengths);
  batch.write = [&](const Detection& detection) {
    for (const MapOutput& output : outputs) {
      const detail::MapFile file = detection.file_at(output.path_for(detection.job), output.format);
      if (output.is_stacked(detection.job)) {
        stacks.add(detection.job, file, detection.maps.page(output));
      } else {
        detection.maps.write(output, file);
      }
    }
  };
  return detect_each(batch, shared, [&](const Detection& detection) {
    if (batch.is_timed) print_report(detection, shared);
  });
}

}  // namespace damascene::cli
