#pragma once
#include <damascene/bsds.hpp>

#include "bsds/data_set.hpp"
#include "bsds/inputs.hpp"

namespace damascene::bsds {

/// Gives the prediction that belongs to an input file. Several threads call it at once.
using PredictionSource = std::function<Prediction(const std::filesystem::path& input)>;

using TruthSource = std::function<GroundTruth(const ImageFiles& image)>;

inline GroundTruth stored_truth(const ImageFiles& image) {
  return read_ground_truth(image.ground_truth);
}

Scores score_data_set(const DataSet& data_set, const PredictionSource& source,
                      const ScoreOptions& options, const Progress& progress,
                      const TruthSource& truth_source = stored_truth);

}  // namespace damascene::bsds
