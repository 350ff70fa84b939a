#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "bsds/score.hpp"
#include "damascene/cli/batch.hpp"
#include "damascene/cli/commands.hpp"
#include "damascene/cli/console.hpp"
#include "damascene/cli/jobs.hpp"
#include "damascene/cli/splits.hpp"

namespace damascene::cli {
namespace {

namespace fs = std::filesystem;

struct Predictions {
  std::map<fs::path, Array<float, 2>> maps;
  UsedDevice device;
};

Array<float, 2> scored_map(MapBuffers& buffers, const std::string& name) {
  if (name == "ucm") return buffers.ucm2();
  const Maps maps = buffers.views();
  const View<float, 2> map = name == "thin" ? maps.thin : name == "soft" ? maps.soft : maps.local;
  Array<float, 2> kept(map.shape());
  std::copy_n(map.data(), map.size(), kept.data());
  return kept;
}

Predictions detect_all(const bsds::DataSet& data_set, const std::string& map_name,
                       const DetectorOptions& options, const SharedOptions& shared) {
  std::vector<Job> jobs;
  for (const auto& [name, files] : data_set.images) jobs.push_back(job_for(files.input));
  Batch batch(std::move(jobs), shared);
  batch.outputs = plan_outputs({map_name}, "", {});

  Predictions predictions{};
  const ProgressBar progress("detecting", shared.quiet);
  const auto keep = [&](const Job& job, std::future<Detection>& result) {
    Detection detection = result.get();
    print_warnings(job.input, detection.warnings);
    predictions.maps[job.input] = scored_map(detection.maps, map_name);
    predictions.device = detection.device;
    progress(predictions.maps.size(), batch.jobs.size());
  };
  detect_batch(batch, options, shared, keep);
  return predictions;
}

}  // namespace

int run_bsds(const BsdsArguments& arguments, const SharedOptions& shared) {
  const Split split = find_split(arguments.root, arguments.split, "val");
  const bsds::DataSet data_set = bsds::pair_files(images_in(split.images), split.ground_truth);
  const DetectorOptions options = detector_options(shared);
  const Predictions predictions = detect_all(data_set, arguments.map, options, shared);

  const auto prediction_for = [&](const fs::path& image) {
    return bsds::prediction_of(predictions.maps.at(image));
  };
  bsds::ScoreOptions scoring = arguments.scoring.options;
  scoring.threads = shared.threads;
  ProgressBar progress("scoring", shared.quiet);
  report_scores(bsds::score_data_set(data_set, prediction_for, scoring, std::ref(progress)),
                arguments.scoring,
                {{"split", split.name},
                 {"ground_truth", split.ground_truth.string()},
                 {"map", arguments.map},
                 {"edges", shared.edges},
                 {"model", shared.model},
                 {"textons", options.model.textons},
                 {"eigenvectors", options.model.eigenvectors},
                 {"tolerance", options.tolerance},
                 {"spectral_pixels", options.spectral_pixels},
                 {"spectral_window", options.spectral_window},
                 {"scale", options.scale},
                 {"mask", shared.mask},
                 {"backend", name_of(predictions.device.backend)},
                 {"device", predictions.device.name},
                 {"damascene", DAMASCENE_VERSION}});
  return exit_done;
}

}  // namespace damascene::cli
