// A result folder holds the official eval_*.txt files, counts.txt, per_image.csv, pr.svg and
// result.json.
#pragma once
#include <nlohmann/json_fwd.hpp>

#include <damascene/results.hpp>

namespace damascene::bsds {

inline constexpr int result_format_version = 1;

/// `ResultFiles` maps the names of a result folder's files, but for the plot, to their text.
using ResultFiles = std::map<std::string, std::string>;

/// Returns the scores as JSON. `source` says what was scored, and is merged into the settings.
nlohmann::ordered_json to_json(const Scores& scores, const nlohmann::ordered_json& source);
ResultFiles files_of(const Scores& scores, const nlohmann::ordered_json& source);
ResultFiles files_of(const Scores& scores);

/// Every result folder has the boundary files, and one with region scores also the others.
std::vector<std::string> boundary_file_names();
std::vector<std::string> region_file_names();

/// Writes the files and their plot, one by one.
void publish_result_files(const std::filesystem::path& folder, const ResultFiles& files);
/// Publishes them as one, and removes an earlier run's region files if there are no region scores.
void write_result_files(const std::filesystem::path& folder, const ResultFiles& files);

/// Reads the files as if they lay in `folder`, whose name the result takes.
Result result_in(const std::filesystem::path& folder, const ResultFiles& files);

}  // namespace damascene::bsds
