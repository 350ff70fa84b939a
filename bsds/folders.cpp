// These functions score folders of files.
#include <fmt/format.h>

#include "bsds/data_set.hpp"
#include "io/files.hpp"
#include "io/scored_files.hpp"

namespace damascene::bsds {
namespace {

namespace fs = std::filesystem;

PredictionSource prediction_in(const fs::path& file) {
  const auto load = [file](bool as_labels) {
    detail::StoredPrediction stored =
        as_labels ? detail::read_segmentations(file) : detail::read_prediction(file);
    Prediction prediction{std::move(stored.strengths), {}, stored.is_lossy};
    for (Array<double, 2>& labels : stored.segmentations)
      add_segmentation(detail::Origin::of_file(file), std::move(labels), prediction);
    return prediction;
  };
  return {detail::Origin::of_file(file), load};
}

}  // namespace

detail::DataSet pair_maps(const fs::path& predictions, const fs::path& ground_truth,
                          const ScoreOptions& options) {
  return detail::pair_files(detail::maps_or_jpegs_in(predictions), ground_truth,
                            {.are_maps = true, .subset = options.subset});
}

TruthSources truth_sources(const detail::DataSet& data_set, const ScoreOptions& options) {
  TruthReaders images;
  for (const auto& [name, files] : data_set.images) {
    for (const fs::path& file : files.ground_truth) {
      images[name].push_back(
          detail::truth_in_file(file, files.input, {}, data_set.shares_one_file));
    }
  }
  return truth_sources(images, options, data_set.images_left_out);
}

Scores score(const fs::path& predictions, const fs::path& ground_truth, const ScoreOptions& options,
             const Progress& progress) {
  const detail::DataSet data_set = pair_maps(predictions, ground_truth, options);
  PredictionSources maps;
  for (const auto& [name, files] : data_set.images) maps[name] = prediction_in(files.input);
  return score_sources(maps, truth_sources(data_set, options), options, progress,
                       data_set.warnings);
}

Scores score_arrays(const PredictionViews& predictions, const fs::path& ground_truth,
                    const ScoreOptions& options, const Progress& progress) {
  std::vector<std::string> names;
  for (const auto& prediction : predictions) names.push_back(prediction.first);
  TruthReaders images;
  for (const auto& [name, files] : detail::find_ground_truth(ground_truth, names)) {
    for (const fs::path& file : files) images[name].push_back(detail::truth_in_file(file));
  }
  return score_by_name(sources_of(predictions), std::move(images), options, progress);
}

Scores score_arrays(const fs::path& predictions, const AnnotationViews& ground_truth,
                    const ScoreOptions& options, const Progress& progress) {
  PredictionSources maps;
  for (const fs::path& file : detail::maps_or_jpegs_in(predictions)) {
    const auto [entry, is_new] = maps.emplace(detail::image_name(file), prediction_in(file));
    if (is_new || !ground_truth.contains(entry->first)) continue;
    throw FileError(fmt::format("{} and {} are both for the image {}; keep one",
                                entry->second.origin.name, file.string(), entry->first));
  }
  return score_by_name(maps, readers_of(ground_truth), options, progress);
}

}  // namespace damascene::bsds
