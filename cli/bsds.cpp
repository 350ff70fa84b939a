#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "batch.hpp"
#include "bsds/data_set.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "detector/models.hpp"
#include "detector/precision_names.hpp"
#include "detector/size_choice.hpp"
#include "io/files.hpp"
#include "jobs.hpp"
#include "score_report.hpp"
#include "splits.hpp"

namespace damascene::cli {
namespace {

namespace fs = std::filesystem;

struct Predictions {
  std::map<fs::path, Array<float, 2>> maps;
  PoolReport last_report;
};

Predictions detect_all(const detail::DataSet& data_set, const std::string& map_name,
                       const DetectorOptions& options, const SharedOptions& shared) {
  std::vector<Job> jobs;
  for (const auto& [name, files] : data_set.images) jobs.push_back(job_for(files.input));
  Batch batch(std::move(jobs), shared);
  batch.outputs = plan_outputs({map_name}, "", {});

  Predictions predictions{};
  const ProgressBar progress("detecting", shared.quiet);
  const auto keep = [&](const Job& job, std::future<Detection>& result) {
    Detection detection = result.get();
    print_notes_about(job.input, detection.photo, detection.report, shared);
    print_warnings(job.input, detection.warnings);
    predictions.maps[job.input] = detection.maps.scored_map(batch.outputs.front());
    predictions.last_report = detection.report;
    progress(predictions.maps.size(), batch.jobs.size());
  };
  detect_batch(batch, options, shared, keep);
  return predictions;
}

/// A result folder has 0 for the full size.
Index size_to_record(const DetectorOptions& options, const SharedOptions& shared) {
  const detail::Input input = shared.edges.empty() ? detail::Input::image : detail::Input::edges;
  return detail::sizes_by_pixels(options, input) ? auto_size : std::max<Index>(options.size, 0);
}

}  // namespace

int run_bsds(const BsdsArguments& arguments, const SharedOptions& shared) {
  refuse_all_pages(shared, "bsds");
  const Split split = find_split(arguments.root, arguments.split, "val");
  const detail::DataSet data_set =
      detail::pair_files(detail::images_in(split.images), split.ground_truth,
                         {.subset = arguments.scoring.options.subset});
  const ScoreReport report(arguments.scoring, shared, data_set,
                           {.paths = {split.images / "", split.ground_truth / ""},
                            .companions = {model_file_of(shared), shared.mask}});
  bsds::ScoreOptions scoring = report.options();
  scoring.predictions_as_stored = true;
  const bsds::TruthSources truth = bsds::truth_sources(data_set, scoring);
  const DetectorOptions options = detector_options(shared);
  const Predictions predictions = detect_all(data_set, arguments.map, options, shared);

  bsds::PredictionSources maps;
  for (const auto& [name, files] : data_set.images) {
    maps[name] =
        bsds::source_of(detail::Origin::of_file(files.input), predictions.maps.at(files.input));
  }
  ProgressBar progress("scoring", shared.quiet);
  report.publish(bsds::score_sources(maps, truth, scoring, std::ref(progress), data_set.warnings),
                 {{"split", split.name},
                  {"ground_truth", split.ground_truth.string()},
                  {"map", arguments.map},
                  {"edges", shared.edges},
                  {"model", shared.model},
                  {"textons", detail::settings_of(options).textons},
                  {"eigenvectors", detail::settings_of(options).eigenvectors},
                  {"tolerance", options.tolerance},
                  {"spectral_pixels", options.spectral_pixels},
                  {"spectral_window", options.spectral_window},
                  {"scale", options.scale},
                  {"size", size_to_record(options, shared)},
                  {"precision", detail::name_of(options.precision)},
                  {"mask", shared.mask},
                  {"backend", name_of(predictions.last_report.backend)},
                  {"device", predictions.last_report.device_name},
                  {"damascene", DAMASCENE_VERSION}});
  return exit_done;
}

}  // namespace damascene::cli
