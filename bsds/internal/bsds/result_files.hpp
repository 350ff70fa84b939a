// A result folder holds the official eval_*.txt files, per_image.csv, pr.svg and result.json.
#pragma once
#include <nlohmann/json_fwd.hpp>

#include "bsds/plot.hpp"

namespace damascene::bsds {

/// Returns the scores as JSON. `source` says what was scored, and is merged into the settings.
nlohmann::ordered_json to_json(const Scores& scores, const nlohmann::ordered_json& source);

/// Writes a result folder, and removes an earlier run's region files if there are no region scores.
void write_results(const std::filesystem::path& folder, const Scores& scores,
                   const nlohmann::ordered_json& source);

/// Reads a curve from the eval_*.txt files, so the official benchmark's results serve too. The
/// label is the folder's name.
LabelledCurve read_curve(const std::filesystem::path& folder);

}  // namespace damascene::bsds
