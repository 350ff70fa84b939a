#include "bsds/result_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "bsds/names.hpp"
#include "filesystem/file_bytes.hpp"
#include "filesystem/pending_file.hpp"
#include "text/escaping.hpp"

namespace damascene::bsds {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

std::string row(std::initializer_list<double> values) {
  return fmt::format("{:10g}\n", fmt::join(values, " "));
}

std::string numbered_row(std::size_t index, std::initializer_list<double> values) {
  return fmt::format("{:10d} {}", index + 1, row(values));
}

void add_boundary_files(const Scores& scores, ResultFiles& files) {
  const CurvePoint& ods = scores.ods;
  const CurvePoint& ois = scores.ois;
  files["eval_bdry.txt"] = row({ods.threshold, ods.recall, ods.precision, ods.f, ois.recall,
                                ois.precision, ois.f, scores.ap});
  for (const CurvePoint& point : scores.curve) {
    files["eval_bdry_thr.txt"] += row({point.threshold, point.recall, point.precision, point.f});
  }
  for (std::size_t i = 0; i < scores.images.size(); ++i) {
    const CurvePoint& best = scores.images[i].best;
    files["eval_bdry_img.txt"] +=
        numbered_row(i, {best.threshold, best.recall, best.precision, best.f});
  }
}

void add_region_files(const Scores& scores, ResultFiles& files) {
  const auto& [covering, pri, vi, best_covering, rand_error, splits, merges, panoptic] =
      *scores.regions;
  files["eval_cover.txt"] =
      row({covering.ods_threshold, covering.ods, covering.ois, best_covering});
  files["eval_RI_VOI.txt"] =
      row({pri.ods_threshold, pri.ods, pri.ois, vi.ods_threshold, vi.ods, vi.ois});
  for (std::size_t i = 0; i < scores.curve.size(); ++i) {
    files["eval_cover_th.txt"] += row({scores.curve[i].threshold, covering.by_threshold[i]});
    files["eval_RI_VOI_thr.txt"] +=
        row({scores.curve[i].threshold, pri.by_threshold[i], vi.by_threshold[i]});
  }
  for (std::size_t i = 0; i < scores.images.size(); ++i) {
    const ImageRegionScores& image = *scores.images[i].regions;
    files["eval_cover_img.txt"] +=
        numbered_row(i, {image.covering_threshold, image.covering, image.reverse_covering});
  }
}

std::string per_image_table(const Scores& scores) {
  std::string table = "image,annotators,threshold,recall,precision,f";
  if (scores.regions) table += ",covering_threshold,covering,reverse_covering,pri,vi";
  const bool has_rand_error = scores.regions && detail::has_labels(scores.options.truth);
  if (has_rand_error) table += ",adapted_rand_error";
  for (const auto& [name, annotators, best, regions, counts] : scores.images) {
    std::vector<double> values{best.threshold, best.recall, best.precision, best.f};
    if (regions) {
      values.insert(values.end(), {regions->covering_threshold, regions->covering,
                                   regions->reverse_covering, regions->pri, regions->vi});
      if (has_rand_error) values.push_back(regions->adapted_rand_error);
    }
    table +=
        fmt::format("\n{},{},{:g}", detail::csv_field(name), annotators, fmt::join(values, ","));
  }
  return table + '\n';
}

std::string count_rows(const Scores& scores) {
  std::string rows;
  for (std::size_t image = 0; image < scores.images.size(); ++image) {
    const std::vector<BoundaryCounts>& counts = scores.images[image].counts;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      rows += fmt::format("{} {:g} {} {} {} {}\n", image + 1, scores.curve[i].threshold,
                          counts[i].paired_truth, counts[i].truth, counts[i].paired_detections,
                          counts[i].detections);
    }
  }
  return rows;
}

}  // namespace

Json to_json(const Scores& scores, const Json& source) {
  Json json{{"version", result_format_version},
            {"ods", scores.ods.f},
            {"ois", scores.ois.f},
            {"ap", scores.ap},
            {"r50", scores.r50},
            {"threshold", scores.ods.threshold},
            {"images", scores.images.size()},
            {"protocol", protocol_of(scores)},
            {"tolerance", tolerance_of(scores.options)},
            {"truth_read_as", scores.truth_read_as},
            {"predictions_read_as", scores.predictions_read_as}};
  if (scores.images_left_out > 0)
    json["subset_of"] = std::ssize(scores.images) + scores.images_left_out;
  if (scores.regions) {
    const auto& [covering, pri, vi, best_covering, rand_error, splits, merges, panoptic] =
        *scores.regions;
    json.update({{"covering", covering.ods},
                 {"covering_ois", covering.ois},
                 {"covering_best", best_covering},
                 {"pri", pri.ods},
                 {"pri_ois", pri.ois},
                 {"vi", vi.ods},
                 {"vi_ois", vi.ois},
                 {"vi_splits", splits},
                 {"vi_merges", merges},
                 {"adapted_rand_error", rand_error.ods},
                 {"adapted_rand_error_ois", rand_error.ois},
                 {"panoptic_quality", panoptic.ods},
                 {"panoptic_quality_ois", panoptic.ois}});
  }
  const ScoreOptions& options = scores.options;
  json["settings"] = {{"thresholds", options.thresholds},
                      {"max_dist", options.max_distance},
                      {"max_dist_unit", options.max_distance_in_pixels ? "pixels" : "diagonal"},
                      {"nms", options.nms_distance},
                      {"thin", options.thin},
                      {"invert", options.invert}};
  if (options.nms_bytes) json["settings"]["nms_bytes"] = true;
  if (options.truth) json["settings"]["truth"] = detail::name_of(*options.truth);
  if (options.predictions_are_labels) json["settings"]["predictions_are_labels"] = true;
  if (!options.ignore.values.empty()) json["settings"]["ignore"] = options.ignore.values;
  if (options.ignore.only_these) json["settings"]["ignore_only_these"] = true;
  json["settings"].update(source);
  json["warnings"] = scores.warnings;
  return json;
}

ResultFiles files_of(const Scores& scores, const Json& source) {
  ResultFiles files{{"per_image.csv", per_image_table(scores)},
                    {"counts.txt", count_rows(scores)},
                    {"result.json", detail::json_text(to_json(scores, source), 2) + '\n'}};
  add_boundary_files(scores, files);
  if (scores.regions) add_region_files(scores, files);
  return files;
}

ResultFiles files_of(const Scores& scores) {
  return files_of(scores, Json::object());
}

std::vector<std::string> region_file_names() {
  return {"eval_cover.txt", "eval_cover_th.txt", "eval_cover_img.txt", "eval_RI_VOI.txt",
          "eval_RI_VOI_thr.txt"};
}

std::vector<std::string> boundary_file_names() {
  return {"eval_bdry.txt", "eval_bdry_thr.txt", "eval_bdry_img.txt",
          "counts.txt",    "per_image.csv",     "result.json",
          "pr.svg"};
}

void publish_result_files(const fs::path& folder, const ResultFiles& files) {
  for (const auto& [name, content] : files) detail::write_file(folder / name, content);
  detail::write_file(folder / "pr.svg", plot({result_in(folder, files)}).text);
}

void write_result_files(const fs::path& folder, const ResultFiles& files) {
  const auto write = [&] {
    publish_result_files(folder, files);
    for (const std::string& name : region_file_names()) {
      if (!files.contains(name)) detail::discard(folder / name);
    }
  };
  detail::gather_files(write).publish_as_one();
}

void write_results(const fs::path& folder, const Scores& scores) {
  const auto is_whole = [&](const ImageScores& image) {
    return image.counts.size() == scores.curve.size() &&
           image.regions.has_value() == scores.regions.has_value();
  };
  detail::require(!scores.images.empty() && std::ranges::all_of(scores.images, is_whole), "results",
                  "only scores that come from the scorer can be written");
  write_result_files(folder, files_of(scores));
}

}  // namespace damascene::bsds
