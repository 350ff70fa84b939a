// Each command has arguments, which main.cpp parses, and a function that returns the exit status.
#pragma once
#include <optional>
#include <string>
#include <vector>

#include <damascene/drawing.hpp>
#include <damascene/results.hpp>
#include <damascene/selection.hpp>
#include <damascene/training.hpp>

#include "jobs.hpp"
#include "shared_options.hpp"

namespace damascene::cli {

struct Form2009Arguments {
  std::string image;
  int eigenvectors = 9;
  double tolerance = 1e-3;
  int texton_choice = 1;
  bool overwrite = false;
};
int run_form_2009(const Form2009Arguments& arguments, SharedOptions shared);

struct DetectArguments {
  FileArguments files;
  std::vector<std::string> maps{"thin"};
  std::string format;  ///< An empty format gives each map its default.
  std::string report;
  bool stream = false;
  DrawingOptions drawing;
};
int run_stream(const DetectArguments& arguments, const SharedOptions& shared);
int run_detect(const DetectArguments& arguments, const SharedOptions& shared);

struct SegmentArguments {
  FileArguments files;
  std::optional<float> threshold;
  Index regions = 0;
  Index min_area = 0;
  std::string format;  ///< An empty format means PNG, or TIFF for a GeoTIFF input.
  Index superpixels = 0;
  bool polygons = false;
  bool lines = false;
  bool table = false;
  double simplify = 0;
  std::string vector_format;  ///< An empty format means GeoJSON.
  bool explore = false;
  std::string seeds;
  /// If no background is given, it is the label that covers most of the image's border.
  std::vector<std::int32_t> background;
  Prompt prompt;

  bool selects() const { return prompt.box || !prompt.inside.empty(); }
};
int run_segment(const SegmentArguments& given, const SharedOptions& shared);

/// The commands `score` and `bsds` share these arguments.
struct ScoringArguments {
  bsds::ScoreOptions options;
  std::string output;
  bool json = false;
  bool pictures = false;
  bool overwrite = false;
};

struct ScoreArguments {
  std::string predictions;
  std::string ground_truth;
  ScoringArguments scoring;
};
int run_score(const ScoreArguments& arguments, const SharedOptions& shared);

struct BsdsArguments {
  std::string root;
  std::string split;  ///< An empty split means the one that `root` names, or else val.
  std::string map = "thin";
  ScoringArguments scoring;
};
int run_bsds(const BsdsArguments& arguments, const SharedOptions& shared);

struct TrainArguments {
  std::string root;
  std::string ground_truth;  ///< If this folder is given, `root` is the folder of the images.
  std::string split;
  std::string truth;  ///< If the kind of ground truth is empty, it is inferred from the pictures.
  IgnoredLabels ignore;
  std::string output;
  std::string from;  ///< This model is fine-tuned, unless the name is empty.
  TrainingOptions options;
  bool json = false;
};
int run_train(const TrainArguments& arguments, const SharedOptions& shared);

/// The commands `table` and `plot` share these arguments.
struct ComparisonArguments {
  std::vector<std::string> results;
  std::vector<std::string> labels;
  std::string output = "-";
  std::string protocol = "bsds";
};

struct TableArguments {
  ComparisonArguments comparison;
  std::string format;  ///< An empty format is told from the output's extension.
  std::string against;
  bool side_by_side = false;
};
int run_table(const TableArguments& arguments);

struct PlotArguments {
  ComparisonArguments comparison;
  std::string title;
  std::optional<bool> human;
};
int run_plot(const PlotArguments& arguments);

int run_doctor(bool json);

}  // namespace damascene::cli
