#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "batch.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "io/files.hpp"

namespace damascene::cli {
namespace {

void print_report(const Detection& detection, const SharedOptions& shared) {
  const PoolReport& report = detection.report;
  const std::optional<int>& gpu = report.device;
  auto stages = nlohmann::ordered_json::object();
  for (const auto& [stage, milliseconds] : report.stages_ms) stages[stage] = milliseconds;
  print_json({{"input", detection.job.input.string()},
              {"page", shared.photo.page.value_or(detection.job.page)},
              {"width", detection.photo.shape()[1]},
              {"height", detection.photo.shape()[0]},
              {"size", report.size},
              {"backend", name_of(report.backend)},
              {"device", report.device_name},
              {"card", gpu ? nlohmann::ordered_json(*gpu) : nullptr},
              {"stages_ms", stages},
              {"total_ms", report.total_ms},
              {"peak_bytes", report.peak_bytes},
              {"spectral_scale", report.spectral_scale},
              {"eigenvalues", report.eigenvalues},
              {"converged", report.converged}});
}

std::string form_of(const DetectArguments& arguments, const std::vector<MapOutput>& outputs) {
  std::string form = fmt::format("{} {}", arguments.drawing.line_width, arguments.drawing.invert);
  for (const MapOutput& output : outputs) {
    form += fmt::format(
        " {} {} {} {}", output.map->name, output.is_overlay, output.is_outline,
        output.is_svg ? "svg" : detail::format_names()[static_cast<int>(output.format)]);
  }
  return form;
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

  const DetectorOptions options = detector_options(shared);
  OutputFolder folder(arguments.files.output, arguments.files.writing, thread_count(shared));
  Batch batch = batch_of(arguments.files, options, shared, folder, !arguments.report.empty());
  batch.outputs = outputs;
  const auto outputs_of = [&](const Job& job) {
    std::vector<Output> files;
    for (const MapOutput& output : outputs) {
      const std::filesystem::path path = output.path_for(job);
      files.push_back(output.is_svg ? Output{path} : job.output_at(path, output.format));
    }
    return files;
  };
  select_jobs(batch.jobs, arguments.files, shared, folder,
              {{method_of(shared, options), form_of(arguments, outputs)},
               outputs_of,
               outputs.front().holds_pages()});
  batch.write = [&](Detection& detection) {
    for (const MapOutput& output : outputs) {
      const detail::MapFile file = detection.file_at(output.path_for(detection.job), output.format);
      if (!detection.job.result->needs(file.path)) continue;
      if (output.is_stacked(detection.job)) {
        detection.stack_pages.push_back(
            {file, detail::converted<float>(detection.maps.page(output))});
      } else {
        detection.maps.write(output, file);
      }
    }
  };
  return detect_each(batch, options, shared, [&](const Detection& detection) {
    if (batch.is_timed) print_report(detection, shared);
  });
}

}  // namespace damascene::cli
