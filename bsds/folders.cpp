// These functions score folders of files.
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bsds/score.hpp"
#include "io/files.hpp"
#include "io/pairing.hpp"
#include "io/scored_files.hpp"

namespace damascene::bsds {
namespace {

namespace fs = std::filesystem;
using detail::MapSamples;
using detail::Origin;
using detail::throw_file_error;

Lines to_boundaries(const fs::path& path, const MapSamples& map) {
  if (map.samples.empty())
    throw_file_error(path, "an annotator's Boundaries is no matrix of real numbers");
  const std::span values(map.samples.data(), map.samples.size());
  const double marked = std::ranges::max(values);
  const bool two_valued =
      (marked == 0 || marked == 1 || marked == 255 || marked == map.maximum) &&
      std::ranges::all_of(values, [&](double value) { return value == 0 || value == marked; });
  if (!two_valued) {
    constexpr std::size_t most_shown = 6;
    std::set<std::string> found;
    for (std::size_t i = 0; i < values.size() && found.size() <= most_shown; ++i)
      found.insert(fmt::format("{:g}", values[i]));
    throw_file_error(
        path, fmt::format("ground truth must be two-valued, 0/1 or 0/255, but holds {}{}",
                          fmt::join(found, ", "), found.size() > most_shown ? " and more" : ""));
  }
  Lines boundaries(map.samples.shape());
  std::ranges::transform(values, boundaries.data(), [](double value) { return value != 0; });
  return boundaries;
}

PredictionSource prediction_in(const fs::path& file) {
  const auto load = [file] {
    detail::StoredPrediction stored = detail::read_prediction(file);
    Prediction prediction{std::move(stored.strengths)};
    for (const Array<double, 2>& labels : stored.segmentations)
      prediction.segmentations.push_back(numbered_regions(Origin::of_file(file), labels));
    return prediction;
  };
  return {Origin::of_file(file), load};
}

}  // namespace

GroundTruth read_ground_truth(const std::vector<fs::path>& files) {
  GroundTruth truth;
  for (const fs::path& file : files) {
    const Origin origin = Origin::of_file(file);
    for (const auto& [boundaries, regions] : detail::read_annotations(file)) {
      truth.push_back({to_boundaries(file, boundaries)});
      if (regions) truth.back().regions = numbered_regions(origin, *regions);
    }
    require_one_size(origin, Origin::of_file(files.front()), truth);
  }
  return truth;
}

TruthSource source_of(const std::vector<fs::path>& files) {
  TruthSource source{.load = [files] { return read_ground_truth(files); }};
  std::ranges::transform(files, std::back_inserter(source.origins), Origin::of_file);
  return source;
}

Scores score(const fs::path& predictions, const fs::path& ground_truth, const ScoreOptions& options,
             const Progress& progress) {
  detail::DataSet data_set = detail::pair_files(detail::predictions_in(predictions), ground_truth);
  PredictionSources maps;
  TruthSources truth;
  for (const auto& [name, files] : data_set.images) {
    maps[name] = prediction_in(files.input);
    truth[name] = source_of(files.ground_truth);
  }
  return score_sources(maps, truth, options, progress, std::move(data_set.warnings));
}

Scores score_arrays(const PredictionViews& predictions, const fs::path& ground_truth,
                    const ScoreOptions& options, const Progress& progress) {
  std::vector<std::string> names;
  for (const auto& prediction : predictions) names.push_back(prediction.first);
  std::vector<std::string> warnings;
  TruthSources truth;
  for (const auto& [name, files] : detail::find_ground_truth(ground_truth, names, warnings))
    truth[name] = source_of(files);
  return score_sources(sources_of(predictions), truth, options, progress, std::move(warnings));
}

Scores score_arrays(const fs::path& predictions, const AnnotationViews& ground_truth,
                    const ScoreOptions& options, const Progress& progress) {
  PredictionSources maps;
  for (const fs::path& file : detail::predictions_in(predictions)) {
    const auto [entry, is_new] = maps.emplace(detail::image_name(file), prediction_in(file));
    if (is_new || !ground_truth.contains(entry->first)) continue;
    throw FileError(fmt::format("{} and {} are both for the image {}; keep one",
                                entry->second.origin.name, file.string(), entry->first));
  }
  return score_sources(maps, sources_of(ground_truth), options, progress);
}

}  // namespace damascene::bsds
