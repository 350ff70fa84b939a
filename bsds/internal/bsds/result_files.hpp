// A result folder: the official eval_*.txt files, per_image.csv, pr.svg and result.json.
#pragma once
#include <nlohmann/json_fwd.hpp>

#include "bsds/plot.hpp"

namespace damascene::bsds {

/// `source` says what was scored, and joins the scorer's own settings.
nlohmann::ordered_json to_json(const Scores& scores, const nlohmann::ordered_json& source);

/// Also removes an earlier run's region files if this one has no region scores.
void write_results(const std::filesystem::path& folder, const Scores& scores,
                   const nlohmann::ordered_json& source);

/// From the eval_*.txt files, so the official benchmark's results serve too. The label is the
/// folder's name.
LabelledCurve read_curve(const std::filesystem::path& folder);

}  // namespace damascene::bsds
