// The scorer takes each image's data from a source, so that only a few are in memory at once.
#pragma once
#include <damascene/bsds.hpp>

#include "bsds/truth.hpp"

namespace damascene::bsds {

/// Several threads call the `load` of different sources at once. A map that could hold strengths
/// is read as one label map if `as_labels` is set.
struct PredictionSource {
  detail::Origin origin;
  std::function<Prediction(bool as_labels)> load;
};

// The keys are the images' names.
using PredictionSources = std::map<std::string, PredictionSource>;
using TruthReaders = std::map<std::string, std::vector<detail::TruthReader>>;

struct TruthSource {
  std::vector<detail::Origin> origins;  ///< All annotators share one origin, or each has its own.
  std::function<GroundTruth()> load;
};

struct TruthSources {
  std::map<std::string, TruthSource> images;
  detail::TruthReading reading;  ///< The sources read the ground truth so.
  Index images_left_out = 0;     ///< So many further images have no prediction.
};

/// Finds out how the ground truth is to be read.
TruthSources truth_sources(const TruthReaders& images, const ScoreOptions& options,
                           Index images_left_out);

/// Scores each image that has ground truth, and each must have its prediction. The result's
/// warnings begin with `warnings`.
Scores score_sources(const PredictionSources& predictions, const TruthSources& ground_truth,
                     const ScoreOptions& options, const Progress& progress,
                     std::vector<std::string> warnings = {});

// These sources refer to the caller's arrays, which must outlive them.
PredictionSource source_of(detail::Origin origin, PredictionView view);
PredictionSources sources_of(const PredictionViews& views);
TruthReaders readers_of(const AnnotationViews& views);

/// Pairs the two by name, as far as `options` allow that some are missing, and scores them.
Scores score_by_name(const PredictionSources& predictions, TruthReaders ground_truth,
                     const ScoreOptions& options, const Progress& progress);

}  // namespace damascene::bsds
