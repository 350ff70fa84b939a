// These functions give a data set's files to the scorer. They need the `io` library.
#pragma once
#include "bsds/score.hpp"
#include "io/pairing.hpp"

namespace damascene::bsds {

/// Pairs a folder of maps with their ground truth.
detail::DataSet pair_maps(const std::filesystem::path& predictions,
                          const std::filesystem::path& ground_truth, const ScoreOptions& options);

TruthSources truth_sources(const detail::DataSet& data_set, const ScoreOptions& options);

}  // namespace damascene::bsds
