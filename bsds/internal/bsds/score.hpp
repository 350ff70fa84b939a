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
PredictionSource source_of(detail::Origin origin, PredictionView view);
PredictionSources sources_of(const PredictionViews& views);
TruthSources sources_of(const AnnotationViews& views);

/// Returns a source that reads the ground truth from files. The caller must link the `io` library.
TruthSource source_of(const std::vector<std::filesystem::path>& files);

}  // namespace damascene::bsds
