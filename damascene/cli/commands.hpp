// Each command's arguments and entry point, which returns the exit status. main.cpp parses them.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include <damascene/training.hpp>

#include "jobs.hpp"
#include "shared_options.hpp"

namespace damascene::cli {

struct Form2009Arguments {
  std::string image;
  int eigenvectors = 9;
  double tolerance = 1e-3;
  int texton_choice = 1;
};
int run_form_2009(const Form2009Arguments& arguments, SharedOptions shared);

struct DetectArguments {
  FileArguments files;
  std::vector<std::string> maps{"thin"};
  std::string format;  ///< Empty for each map's default.
  std::string report;
};
int run_detect(const DetectArguments& arguments, const SharedOptions& shared);

struct SegmentArguments {
  FileArguments files;
  std::optional<float> threshold;
  Index regions = 0;
  Index min_area = 0;
  std::string format;  ///< Empty for PNG, or TIFF from a GeoTIFF.
  bool polygons = false;
  bool explore = false;
  std::string seeds;
  std::vector<std::int32_t> background;  ///< Empty for the label that holds most of the rim.
};
int run_segment(const SegmentArguments& arguments, const SharedOptions& shared);

/// What `score` and `bsds` share.
struct ScoringArguments {
  bsds::ScoreOptions options;
  std::string output;
  bool json = false;
};
/// Prints the scores and writes the result folder. `source` says what was scored.
void report_scores(bsds::Scores scores, const ScoringArguments& arguments,
                   const nlohmann::ordered_json& source);

struct ScoreArguments {
  std::string predictions;
  std::string ground_truth;
  ScoringArguments scoring;
};
int run_score(const ScoreArguments& arguments, const SharedOptions& shared);

struct BsdsArguments {
  std::string root;
  std::string split;  ///< Empty for the one that `root` names, or else val.
  std::string map = "thin";
  ScoringArguments scoring;
};
int run_bsds(const BsdsArguments& arguments, const SharedOptions& shared);

struct TrainArguments {
  std::string root;
  std::string ground_truth;  ///< With it, `root` is the folder of the images.
  std::string split;
  std::string truth;  ///< Empty to tell it from the pictures.
  std::string output;
  TrainingOptions options;
  bool json = false;
};
int run_train(const TrainArguments& arguments, const SharedOptions& shared);

struct PlotArguments {
  std::vector<std::string> results;
  std::vector<std::string> labels;
  std::string output;
};
int run_plot(const PlotArguments& arguments);

int run_doctor(bool json);

}  // namespace damascene::cli
