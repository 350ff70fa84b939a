#include "bsds/result_files.hpp"

#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/text.hpp"

namespace damascene::bsds {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using Files = std::map<std::string, std::string>;

constexpr int format_version = 1;
constexpr std::array region_files{"eval_cover.txt", "eval_cover_th.txt", "eval_cover_img.txt",
                                  "eval_RI_VOI.txt", "eval_RI_VOI_thr.txt"};

std::string row(std::initializer_list<double> values) {
  return fmt::format("{:10g}\n", fmt::join(values, " "));
}

std::string numbered_row(std::size_t index, std::initializer_list<double> values) {
  return fmt::format("{:10d} {}", index + 1, row(values));
}

void add_boundary_files(const Scores& scores, Files& files) {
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

void add_region_files(const Scores& scores, Files& files) {
  const auto& [covering, pri, vi, best_covering] = *scores.regions;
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
  for (const auto& [name, annotators, best, regions] : scores.images) {
    std::vector<double> values{best.threshold, best.recall, best.precision, best.f};
    if (regions) {
      values.insert(values.end(), {regions->covering_threshold, regions->covering,
                                   regions->reverse_covering, regions->pri, regions->vi});
    }
    table +=
        fmt::format("\n{},{},{:g}", detail::csv_field(name), annotators, fmt::join(values, ","));
  }
  return table + '\n';
}

std::string name_of(const fs::path& folder) {
  const fs::path whole = absolute(folder).lexically_normal();
  return (whole.has_filename() ? whole : whole.parent_path()).filename().string();
}

/// Reads each row's first four columns: the threshold, recall, precision and F.
std::vector<CurvePoint> read_points(const fs::path& path) {
  std::istringstream lines(detail::read_file(path));
  std::vector<CurvePoint> points;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    CurvePoint& point = points.emplace_back();
    const auto is_share = [](double value) { return value >= 0 && value <= 1; };
    if (!(std::istringstream(line) >> point.threshold >> point.recall >> point.precision >>
          point.f) ||
        !is_share(point.recall) || !is_share(point.precision) || !is_share(point.f)) {
      detail::throw_file_error(
          path, fmt::format("row {} does not begin with a threshold, a recall, a precision and F",
                            points.size()));
    }
  }
  if (points.empty()) detail::throw_file_error(path, "the file has no rows");
  return points;
}

}  // namespace

Json to_json(const Scores& scores, const Json& source) {
  Json json{{"version", format_version},
            {"ods", scores.ods.f},
            {"ois", scores.ois.f},
            {"ap", scores.ap},
            {"r50", scores.r50},
            {"threshold", scores.ods.threshold},
            {"images", scores.images.size()}};
  if (scores.regions) {
    const auto& [covering, pri, vi, best_covering] = *scores.regions;
    json.update({{"covering", covering.ods},
                 {"covering_ois", covering.ois},
                 {"covering_best", best_covering},
                 {"pri", pri.ods},
                 {"pri_ois", pri.ois},
                 {"vi", vi.ods},
                 {"vi_ois", vi.ois}});
  }
  const ScoreOptions& options = scores.options;
  json["settings"] = {{"thresholds", options.thresholds},
                      {"max_dist", options.max_distance},
                      {"max_dist_unit", options.max_distance_in_pixels ? "pixels" : "diagonal"},
                      {"nms", options.nms_distance},
                      {"thin", options.thin},
                      {"invert", options.invert}};
  json["settings"].update(source);
  json["warnings"] = scores.warnings;
  return json;
}

void write_results(const fs::path& folder, const Scores& scores, const Json& source) {
  Files files{{"per_image.csv", per_image_table(scores)},
              {"pr.svg", plot_curves({{name_of(folder), scores.ods, scores.curve}})},
              {"result.json", detail::json_text(to_json(scores, source), 2) + '\n'}};
  add_boundary_files(scores, files);
  if (scores.regions) add_region_files(scores, files);
  for (const auto& [name, content] : files) detail::write_file(folder / name, content);
  for (const char* name : region_files) {
    if (!files.contains(name)) fs::remove(folder / name);
  }
}

LabelledCurve read_curve(const fs::path& folder) {
  return {name_of(folder), read_points(folder / "eval_bdry.txt").front(),
          read_points(folder / "eval_bdry_thr.txt")};
}

}  // namespace damascene::bsds
