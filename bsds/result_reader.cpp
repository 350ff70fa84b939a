// This file reads our result folders, the official benchmark's, and the field's published curves.
#include <cmath>
#include <iomanip>
#include <sstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "bsds/names.hpp"
#include "bsds/result_files.hpp"
#include "core/checks.hpp"
#include "filesystem/file_bytes.hpp"
#include "summary.hpp"
#include "text/escaping.hpp"
#include "text/json_limits.hpp"

namespace damascene::bsds {
namespace {

namespace fs = std::filesystem;
using detail::throw_file_error;
using Numbers = std::vector<double>;

constexpr std::string_view summary_ending = "_bdry.txt", curve_ending = "_bdry_thr.txt";

std::string last_name(const fs::path& path) {
  const fs::path whole = absolute(path).lexically_normal();
  return (whole.has_filename() ? whole : whole.parent_path()).filename().string();
}

/// Editors may add a byte order mark, and end lines with CR or CRLF.
std::istringstream lines_of(std::string text) {
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::ranges::replace(text, '\r', '\n');
  std::istringstream lines(text);
  lines.imbue(std::locale::classic());
  return lines;
}

std::vector<Numbers> number_rows(const fs::path& path, const std::string& text) {
  std::istringstream lines = lines_of(text);
  std::vector<Numbers> rows;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    std::istringstream words = lines_of(line);
    Numbers& row =
        rows.emplace_back(std::istream_iterator<double>(words), std::istream_iterator<double>());
    if (!words.eof())
      throw_file_error(path, fmt::format("row {} holds something that is no number", rows.size()));
    if (row.size() != rows.front().size())
      throw_file_error(path, fmt::format("row {} has {} numbers, but the first has {}", rows.size(),
                                         row.size(), rows.front().size()));
  }
  if (rows.empty()) throw_file_error(path, "the file has no rows");
  return rows;
}

/// Published files lack the first column, the threshold, and so have `published_columns`.
std::vector<Numbers> score_rows(const fs::path& path, const std::string& text,
                                std::size_t published_columns) {
  std::vector<Numbers> rows = number_rows(path, text);
  for (Numbers& row : rows) {
    if (row.size() == published_columns) row.insert(row.begin(), NAN);
    const auto is_fraction = [](double value) { return value >= 0 && value <= 1; };
    if (row.size() < 4 || !std::all_of(row.begin() + 1, row.begin() + 4, is_fraction)) {
      throw_file_error(path,
                       fmt::format("row {} does not hold a recall, a precision and F from 0 to 1",
                                   &row - rows.data() + 1));
    }
  }
  return rows;
}

Result result_of_curve(const fs::path& folder, const std::string& prefix,
                       const ResultFiles& files) {
  const std::string summary = prefix + std::string(summary_ending),
                    curve = prefix + std::string(curve_ending);
  Result result{prefix == "eval" ? last_name(folder) : prefix, {}, "", true};
  Numbers best = score_rows(folder / summary, files.at(summary), 7).front();
  // In a row that is cut off, or has other columns, another number would pass for ODS.
  const double harmonic_mean = 2 * best[1] * best[2] / (best[1] + best[2]);
  if ((prefix != "eval" && best.size() != 8) || std::abs(harmonic_mean - best[3]) > 0.01) {
    throw_file_error(
        folder / summary,
        "row 1 does not hold a recall, a precision and their F at ODS and OIS, and AP");
  }
  best.resize(8, NAN);
  result.scores.ods = {best[0], best[1], best[2], best[3]};
  result.scores.ois = {0, best[4], best[5], best[6]};
  result.scores.ap = best[7];
  for (const Numbers& row : score_rows(folder / curve, files.at(curve), 3))
    result.scores.curve.push_back({row[0], row[1], row[2], row[3]});
  result.scores.r50 = recall_at_half_precision(result.scores.curve);
  return result;
}

/// Each image takes memory, so a large count is believed only as far as a table has their rows.
double max_images(const ResultFiles& files) {
  const auto table = files.find("per_image.csv");
  const Index rows = table == files.end() ? 0 : std::ranges::count(table->second, '\n');
  return static_cast<double>(std::max<Index>(rows, 100'000));
}

void take_json(const nlohmann::ordered_json& json, double image_limit, Result& result) {
  Scores& scores = result.scores;
  const nlohmann::ordered_json& settings = json.at("settings");
  detail::require_range("result", "the number of images", json.at("images"), 0, image_limit);
  scores.options = {.thresholds = settings.at("thresholds"),
                    .max_distance = settings.at("max_dist"),
                    .max_distance_in_pixels = settings.at("max_dist_unit") == "pixels",
                    .nms_distance = settings.at("nms"),
                    .thin = settings.at("thin"),
                    .invert = settings.at("invert"),
                    .nms_bytes = settings.value("nms_bytes", false),
                    .truth = detail::truth_named(settings.value("truth", "")),
                    .predictions_are_labels = settings.value("predictions_are_labels", false)};
  scores.ods.f = json.at("ods");
  scores.ois.f = json.at("ois");
  scores.ap = json.at("ap");
  scores.images.resize(json.at("images").get<std::size_t>());
  scores.warnings = json.value("warnings", scores.warnings);
  scores.options.ignore = {settings.value("ignore", Numbers()),
                           settings.value("ignore_only_these", false)};
  const std::array<std::string, 2> protocols{"standard", "crisp"};
  scores.is_crisp =
      detail::require_choice("the protocol", json.value("protocol", protocols[0]), protocols) == 1;
  const double all_images = json.value("subset_of", static_cast<double>(scores.images.size()));
  detail::require_range("result", "subset_of", all_images, json.at("images"), 1e12);
  scores.images_left_out = static_cast<Index>(all_images) - std::ssize(scores.images);
  scores.truth_read_as = json.value("truth_read_as", "");
  scores.predictions_read_as = json.value("predictions_read_as", "");
  const auto number = [&](const std::string& key) { return json.value(key, double{NAN}); };
  const auto measure = [&](const std::string& key) {
    return RegionMeasure{number(key), NAN, number(key + "_ois")};
  };
  if (json.contains("covering")) {
    scores.regions = {measure("covering"),
                      measure("pri"),
                      measure("vi"),
                      number("covering_best"),
                      measure("adapted_rand_error"),
                      number("vi_splits"),
                      number("vi_merges"),
                      measure("panoptic_quality")};
  }
  if (const std::string truth = settings.value("ground_truth", ""); !truth.empty())
    result.data_set = last_name(truth);
  result.is_published = false;
}

void read_json(const fs::path& path, const std::string& text, double image_limit, Result& result) {
  try {
    detail::require_modest_json(text);
    const auto json = detail::parse_json(text);
    if (json.at("version") > result_format_version)
      throw_file_error(path, "a later release of Damascene wrote this file");
    take_json(json, image_limit, result);
  } catch (const nlohmann::json::exception& error) {
    throw_file_error(path, fmt::format("the file is damaged ({})", error.what()));
  } catch (const InvalidArgument& error) {
    throw_file_error(path, error.what());
  }
}

void read_names(const fs::path& path, const std::string& text, std::vector<ImageScores>& images) {
  std::istringstream lines = lines_of(text);
  std::string rest;
  std::getline(lines, rest);
  for (ImageScores& image : images) {
    // A doubled quote stands for one. Spreadsheets leave the quotes out.
    for (const char* quote = ""; (lines >> std::ws).peek() == '"'; quote = "\"") {
      lines >> std::quoted(rest, '"', '\0');
      image.name += quote + rest;
    }
    std::getline(lines, rest, ',');
    image.name += rest;
    if (!std::getline(lines >> image.annotators, rest))
      throw_file_error(path, "the file lacks the name and annotators of some image in result.json");
  }
}

void count_images(const fs::path& path, const std::string& text, std::vector<ImageScores>& images) {
  images.resize(number_rows(path, text).size());
}

/// An earlier release may have written its results over ours, and left our counts.
void read_counts(const fs::path& path, const std::string& text, Scores& scores) {
  const std::vector<Numbers> rows = number_rows(path, text);
  const std::size_t thresholds = scores.curve.size();
  const auto is_count = [](double value) { return value >= 0 && value < 1e12; };
  bool belongs = rows.size() == scores.images.size() * thresholds && rows.front().size() == 6;
  std::vector<BoundaryCounts> totals(thresholds);
  for (std::size_t i = 0; belongs && i < rows.size(); ++i) {
    belongs = std::ranges::all_of(rows[i], is_count);
    const auto count = [&](int column) {
      return belongs ? static_cast<Index>(rows[i][column]) : 0;
    };
    std::vector<BoundaryCounts>& counts = scores.images[i / thresholds].counts;
    counts.push_back({count(2), count(3), count(4), count(5)});
    if (counts.size() == thresholds) add_counts(counts, totals);
  }
  if (belongs && std::abs(best_f(totals) - scores.ods.f) < 1e-9) return;
  for (ImageScores& image : scores.images) image.counts.clear();
  scores.warnings.push_back(
      fmt::format("{} does not belong to these scores, so they get no interval", path.string()));
}

Result read_result(const fs::path& folder, const std::string& prefix) {
  ResultFiles files;
  for (const std::string_view ending : {summary_ending, curve_ending}) {
    const std::string name = prefix + std::string(ending);
    files[name] = detail::read_file(folder / name);
  }
  for (const char* name : {"eval_bdry_img.txt", "result.json", "per_image.csv", "counts.txt"}) {
    if (prefix == "eval" && exists(folder / name)) files[name] = detail::read_file(folder / name);
  }
  Result result =
      prefix == "eval" ? result_in(folder, files) : result_of_curve(folder, prefix, files);
  for (const auto& file : files) result.files.push_back(folder / file.first);
  return result;
}

std::string prefix_of(const fs::path& file, std::string_view ending) {
  const std::string name = file.filename();
  return name.ends_with(ending) ? name.substr(0, name.size() - ending.size()) : "";
}

}  // namespace

Result result_in(const fs::path& folder, const ResultFiles& files) {
  Result result = result_of_curve(folder, "eval", files);
  if (const auto json = files.find("result.json"); json != files.end())
    read_json(folder / json->first, json->second, max_images(files), result);
  // The other files only add an interval or a count, so they cannot stop a table or a plot.
  const auto read = [&](const char* name, const auto& reader, auto& target) {
    if (!files.contains(name)) return;
    auto filled = target;
    try {
      reader(folder / name, files.at(name), filled);
      target = std::move(filled);
    } catch (const FileError& error) {
      result.scores.warnings.push_back(fmt::format("{}, so it was left out", error.what()));
    }
  };
  if (!result.is_published) {
    read("per_image.csv", read_names, result.scores.images);
    read("counts.txt", read_counts, result.scores);
  } else {
    read("eval_bdry_img.txt", count_images, result.scores.images);
  }
  return result;
}

std::vector<Result> read_results(const fs::path& path) {
  std::error_code error;
  if (!is_directory(path, error)) {
    const std::string prefix = prefix_of(path, summary_ending) + prefix_of(path, curve_ending);
    if (prefix.empty() && exists(path, error))
      throw_file_error(path, "a published curve's file must be named NAME_bdry.txt");
    return {read_result(path.has_parent_path() ? path.parent_path() : ".",
                        prefix.empty() ? path.filename().string() : prefix)};
  }
  const auto is_result = [&](const fs::path& folder) {
    return exists(folder / "eval_bdry.txt", error);
  };
  if (is_result(path)) return {read_result(path, "eval")};
  std::vector<Result> results;
  for (const fs::path& entry : fs::directory_iterator(path, error)) {
    if (entry.filename().string().starts_with('.')) continue;
    if (is_result(entry)) results.push_back(read_result(entry, "eval"));
    const std::string prefix = prefix_of(entry, summary_ending),
                      of_curve = prefix_of(entry, curve_ending);
    if (!prefix.empty()) results.push_back(read_result(path, prefix));
    // This fails in the name of the missing file, so that no method drops out unnoticed.
    if (!of_curve.empty()) detail::read_file(path / (of_curve + std::string(summary_ending)));
  }
  if (results.empty()) {
    throw_file_error(path / "eval_bdry.txt",
                     "there is no such file, and no NAME_bdry.txt or result folder beside it");
  }
  std::ranges::sort(results, {},
                    [](const Result& one) { return std::pair(-one.scores.ods.f, one.name); });
  return results;
}

}  // namespace damascene::bsds
