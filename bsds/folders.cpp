// These functions score folders of files.
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bsds/names.hpp"
#include "bsds/score.hpp"
#include "bsds/truth.hpp"
#include "core/parallel.hpp"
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
  const auto is_white = [&](double white) {
    return std::ranges::all_of(
        values, [&](double value) { return value == 0 || detail::is_full_mark(value, white, 0); });
  };
  const bool two_valued = is_white(1) || is_white(255) || is_white(map.maximum);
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

bool is_mat(const fs::path& file) {
  return detail::lower_case_extension(file) == ".mat";
}

PredictionSource prediction_in(const fs::path& file, bool is_labels) {
  const auto load = [file, is_labels] {
    const Origin origin = Origin::of_file(file);
    if (is_labels && !is_mat(file))
      return prediction_of_labels(origin, without_nan(detail::read_labels(file)));
    detail::StoredPrediction stored =
        is_labels ? detail::read_segmentations(file) : detail::read_prediction(file);
    Prediction prediction{std::move(stored.strengths), {}, stored.is_lossy};
    for (const Array<double, 2>& labels : stored.segmentations)
      prediction.segmentations.push_back(numbered_regions(origin, labels));
    return prediction;
  };
  return {Origin::of_file(file), load};
}

template <class Work>
bool succeeds(const Work& work) {
  detail::Problems problems;
  problems.record(work);
  return problems.empty();
}

/// Returns no kind if all readable pictures are white lines on black. Others are reported later.
std::optional<TruthKind> kind_of(const detail::FilesByName& files, int threads) {
  std::vector<fs::path> pictures;
  for (const auto& image : files)
    std::ranges::remove_copy_if(image.second, std::back_inserter(pictures), is_mat);
  std::vector<char> is_other(pictures.size());
  detail::parallel_for(detail::threads_or_cores(threads), std::ssize(pictures), [&](Index i) {
    is_other[i] = static_cast<char>(!succeeds([&] { read_ground_truth({pictures[i]}); }) &&
                                    succeeds([&] { detail::read_labels(pictures[i]); }));
  });
  const auto first_other = std::ranges::find(is_other, 1);
  if (first_other == is_other.end()) return {};
  detail::TruthCensus census;
  for (const fs::path& picture : pictures)
    succeeds([&] { census.add(detail::read_labels(picture)); });
  return census.kind(Origin::of_file(pictures[first_other - is_other.begin()]));
}

}  // namespace

GroundTruth read_ground_truth(const std::vector<fs::path>& files) {
  GroundTruth truth;
  for (const fs::path& file : files) {
    const Origin origin = Origin::of_file(file);
    for (const auto& [boundaries, regions] : detail::read_annotations(file)) {
      truth.push_back({to_boundaries(file, boundaries)});
      if (regions) add_regions(origin, *regions, truth.back());
    }
    require_one_size(origin, Origin::of_file(files.front()), truth);
  }
  return truth;
}

TruthSources sources_of(const detail::FilesByName& files, ScoreOptions& options,
                        std::vector<std::string>& warnings) {
  if (!options.truth) {
    options.truth = kind_of(files, options.threads);
    if (options.truth)
      warnings.push_back(
          fmt::format("the ground truth is not white lines on black, and was read as {}",
                      detail::name_of(*options.truth)));
  }
  TruthSources sources;
  for (const auto& [name, paths] : files) {
    TruthSource& source = sources[name];
    std::vector<detail::TruthReader> readers;
    for (const fs::path& path : paths) {
      readers.push_back(detail::truth_in_file(path));
      source.origins.push_back(readers.back().origin);
    }
    source.load = [own = paths, readers, kind = options.truth] {
      return kind ? detail::read_truth(readers, *kind) : read_ground_truth(own);
    };
  }
  return sources;
}

Scores score(const fs::path& predictions, const fs::path& ground_truth, const ScoreOptions& options,
             const Progress& progress) {
  detail::DataSet data_set =
      detail::pair_files(detail::maps_or_jpegs_in(predictions), ground_truth);
  PredictionSources maps;
  for (const auto& [name, files] : data_set.images)
    maps[name] = prediction_in(files.input, options.predictions_are_labels);
  ScoreOptions completed = options;
  const TruthSources truth = sources_of(data_set.ground_truth(), completed, data_set.warnings);
  return score_sources(maps, truth, completed, progress, std::move(data_set.warnings));
}

Scores score_arrays(const PredictionViews& predictions, const fs::path& ground_truth,
                    const ScoreOptions& options, const Progress& progress) {
  std::vector<std::string> names;
  for (const auto& prediction : predictions) names.push_back(prediction.first);
  std::vector<std::string> warnings;
  ScoreOptions completed = options;
  const TruthSources truth =
      sources_of(detail::find_ground_truth(ground_truth, names, warnings), completed, warnings);
  return score_sources(sources_of(predictions, options), truth, completed, progress,
                       std::move(warnings));
}

Scores score_arrays(const fs::path& predictions, const AnnotationViews& ground_truth,
                    const ScoreOptions& options, const Progress& progress) {
  PredictionSources maps;
  for (const fs::path& file : detail::maps_or_jpegs_in(predictions)) {
    const auto [entry, is_new] =
        maps.emplace(detail::image_name(file), prediction_in(file, options.predictions_are_labels));
    if (is_new || !ground_truth.contains(entry->first)) continue;
    throw FileError(fmt::format("{} and {} are both for the image {}; keep one",
                                entry->second.origin.name, file.string(), entry->first));
  }
  return score_sources(maps, sources_of(ground_truth, options), options, progress);
}

}  // namespace damascene::bsds

namespace damascene::detail {

TruthReader truth_in_file(const std::filesystem::path& file, std::optional<Index> page) {
  TruthReader reader{Origin::of_file(file)};
  if (lower_case_extension(file) == ".mat") {
    reader.annotations = [file] { return bsds::read_ground_truth({file}); };
  } else {
    reader.picture = [file, page] { return read_labels(file, page); };
  }
  return reader;
}

}  // namespace damascene::detail
