#include "scoring_options.hpp"

#include <fmt/format.h>

#include "bsds/names.hpp"
#include "console.hpp"
#include "map_outputs.hpp"

namespace damascene::cli {
namespace {

void parse_max_distance(std::string text, bsds::ScoreOptions& options) {
  const bool has_unit = text.ends_with("px");
  if (has_unit) text.resize(text.size() - 2);
  if (!between(0, 1000)(text).empty()) {
    throw CLI::ValidationError(
        "--max-dist",
        "give a fraction of the diagonal, such as 0.0075, or up to 1000 pixels, such as 2px");
  }
  CLI::detail::lexical_cast(text, options.max_distance);
  options.max_distance_in_pixels = has_unit || options.max_distance >= 1;
  if (!options.max_distance_in_pixels && options.max_distance > 0.03) {
    print_warning(
        fmt::format("--max-dist {} is {:g} % of the diagonal (the usual is 0.0075), so scoring may "
                    "take very long",
                    text, 100 * options.max_distance));
  }
}

void add_scoring_options(CLI::App& command, ScoringArguments& arguments) {
  bsds::ScoreOptions& options = arguments.options;
  command.add_option("-o,--output", arguments.output,
                     "A folder for the eval_*.txt files, a table and a plot");
  add_overwrite_flag(command, arguments.overwrite);
  command.add_flag("--json", arguments.json, "Print one JSON object");
  command.add_option("--thresholds", options.thresholds)
      ->check(CLI::Range(1, 9999))
      ->capture_default_str();
  command
      .add_option_function<std::string>(
          "--max-dist", [&](const std::string& text) { parse_max_distance(text, options); },
          "How far apart a pair may be: a fraction of the diagonal, or pixels (2px)")
      ->default_str(fmt::format("{}", options.max_distance));
  command
      .add_option_function<std::string>(
          "--protocol",
          [&](const std::string& name) {
            options.max_distance = bsds::usual_distance(detail::protocol_named(name));
          },
          "Take the distance that is usual on this data set")
      ->check(CLI::IsMember(detail::protocol_names))
      ->excludes("--max-dist");
  command
      .add_option_function<std::string>(
          "--truth", [&](const std::string& name) { options.truth = detail::truth_named(name); },
          "What the pictures of ground truth hold. Default: told from them")
      ->check(CLI::IsMember(detail::truth_names));
  add_ignore_option(command, options.ignore);
  command.add_flag("--subset", options.subset, "Score only the images that have predictions");
  command
      .add_flag("--nms{1}", options.nms_distance,
                "Suppress non-maxima in thick maps first; --nms=2 looks two pixels across")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
      ->check(CLI::Range(0, 10));
  command.add_flag("--nms-bytes", options.nms_bytes,
                   "Suppress non-maxima, and then round to bytes as papers' scripts do");
  command
      .add_flag("--pictures", arguments.pictures,
                "Draw each image's matched, false and missed pixels")
      ->needs("--output");
  command.add_flag_callback(
      "--no-thin", [&] { options.thin = false; }, "Do not thin the thresholded maps");
}

void add_comparison_options(CLI::App& command, ComparisonArguments& arguments) {
  command
      .add_option("RESULT", arguments.results,
                  "Result folders, published NAME_bdry.txt files, or folders of either")
      ->required();
  command
      .add_option("--label", arguments.labels,
                  "A new name; give one for each result that is no collection, in their order")
      ->allow_extra_args(false);
  command
      .add_option("--protocol", arguments.protocol, "The benchmark that published curves are on")
      ->check(CLI::IsMember(detail::protocol_names))
      ->capture_default_str();
}

}  // namespace

void add_ignore_option(CLI::App& command, IgnoredLabels& ignore) {
  const auto take = [&](const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      if (value == "none") {
        ignore.only_these = true;
      } else if (!CLI::detail::lexical_cast(value, ignore.values.emplace_back()) ||
                 !std::isfinite(ignore.values.back())) {
        throw CLI::ValidationError("--ignore", "give a value of the ground truth, or none");
      }
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--ignore", take,
          "Values that mean unlabelled, as negative ones and nodata do; none makes those labels")
      ->type_name("N")
      ->delimiter(',')
      ->allow_extra_args(false);
}

CLI::App* add_score(CLI::App& app, ScoreArguments& arguments, SharedOptions& shared) {
  CLI::App* command = app.add_subcommand("score", "Score any detector's maps by the BSDS protocol");
  command->add_option("PREDICTIONS", arguments.predictions, "A folder of maps")->required();
  command
      ->add_option("GROUND_TRUTH", arguments.ground_truth,
                   "A folder of .mat files, boundary maps, label images or vector files")
      ->required();
  add_scoring_options(*command, arguments.scoring);
  command
      ->add_option_function<std::string>(
          "--predictions",
          [&](const std::string& name) {
            arguments.scoring.options.predictions_are_labels = name == "labels";
            arguments.scoring.options.predictions_as_stored = name == "boundaries";
          },
          "What the maps hold. Default: told from them")
      ->check(CLI::IsMember({"boundaries", "labels"}));
  command->add_flag("--invert", arguments.scoring.options.invert, "The maps are dark on white");
  add_host_options(*command, shared);
  return command;
}

CLI::App* add_bsds(CLI::App& app, BsdsArguments& arguments, SharedOptions& shared) {
  CLI::App* command = app.add_subcommand("bsds", "Detect and score a split of BSDS");
  command->add_option("ROOT", arguments.root, "Any level of the unpacked archive")->required();
  command->add_option("--split", arguments.split, "train, val or test")->default_str("val");
  command->add_option("--map", arguments.map)
      ->check(CLI::IsMember(scored_map_names()))
      ->capture_default_str();
  add_scoring_options(*command, arguments.scoring);
  add_detection_options(*command, shared);
  add_model_options(*command, shared);
  return command;
}

CLI::App* add_table(CLI::App& app, TableArguments& arguments) {
  CLI::App* command =
      app.add_subcommand("table", "Print several results' scores, with the best marked");
  add_comparison_options(*command, arguments.comparison);
  command->add_option("-o,--output", arguments.comparison.output, "A file, in place of stdout");
  command
      ->add_option("--format", arguments.format,
                   "Default: markdown, or that of a .tex or .csv file")
      ->check(CLI::IsMember(detail::table_format_names));
  command->add_option("--against", arguments.against,
                      "Also give each ODS's difference from that of the result with this name");
  command->add_flag("--side-by-side", arguments.side_by_side,
                    "Give each data set and protocol a group of columns, and each name one row");
  return command;
}

CLI::App* add_plot(CLI::App& app, PlotArguments& arguments) {
  CLI::App* command = app.add_subcommand("plot", "Draw several results' precision-recall curves");
  add_comparison_options(*command, arguments.comparison);
  command->add_option("-o,--output", arguments.comparison.output, "The SVG file")->required();
  command->add_option("--title", arguments.title);
  command->add_flag_callback(
      "--human", [&] { arguments.human = true; },
      "Draw the dot for BSDS's human subjects, even for other data");
  command
      ->add_flag_callback(
          "--no-human", [&] { arguments.human = false; }, "Leave that dot out")
      ->excludes("--human");
  return command;
}

}  // namespace damascene::cli
