#pragma once
#include <damascene/bsds.hpp>

#include "bsds/data_set.hpp"
#include "bsds/inputs.hpp"

namespace damascene::bsds {

/// Gives the prediction that belongs to an input file. Several threads call it at once.
using PredictionSource = std::function<Prediction(const std::filesystem::path& input)>;

Scores score_data_set(const DataSet& data_set, const PredictionSource& source,
                      const ScoreOptions& options, const Progress& progress);

}  // namespace damascene::bsds
