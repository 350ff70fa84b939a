// The scorer takes each image's data from a source, so that only a few are in memory at once.
#pragma once
#include <damascene/bsds.hpp>

#include "bsds/inputs.hpp"

namespace damascene::bsds {

// Several threads call the `load` of different sources at once.
struct PredictionSource {
  detail::Origin origin;
  std::function<Prediction()> load;
};
struct TruthSource {
  std::vector<detail::Origin> origins;  ///< All annotators share one origin, or each has its own.
  std::function<GroundTruth()> load;
};

// Both maps are keyed by the images' names.
using PredictionSources = std::map<std::string, PredictionSource>;
using TruthSources = std::map<std::string, TruthSource>;

/// Scores each image that has ground truth. The result's warnings begin with `warnings`.
Scores score_sources(const PredictionSources& predictions, const TruthSources& ground_truth,
                     const ScoreOptions& options, const Progress& progress,
                     std::vector<std::string> warnings = {});

// These sources refer to the caller's arrays, which must outlive them.
PredictionSource source_of(detail::Origin origin, PredictionView view, bool is_labels = false);
PredictionSources sources_of(const PredictionViews& views, const ScoreOptions& options);
TruthSources sources_of(const AnnotationViews& views, const ScoreOptions& options);

/// Returns sources that read each image's ground truth from its files. If it has to tell their
/// kind, it puts that into `options` and adds a warning. The caller must link the `io` library.
TruthSources sources_of(const std::map<std::string, std::vector<std::filesystem::path>>& files,
                        ScoreOptions& options, std::vector<std::string>& warnings);

}  // namespace damascene::bsds
