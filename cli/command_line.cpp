#include <fmt/format.h>

#include "bsds/names.hpp"
#include "command_line.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "heap.hpp"
#include "interrupts.hpp"
#include "io/map_files.hpp"
#include "map_outputs.hpp"
#include "option_groups.hpp"
#include "regions/hierarchy_parts.hpp"
#include "scoring_options.hpp"

namespace damascene::cli {
namespace {

void add_form_2009(CLI::App& app, Form2009Arguments& arguments) {
  app.add_option("IMAGE", arguments.image, "The 2009 form: writes its five files beside the image");
  app.add_option("EIGENVECTORS", arguments.eigenvectors)
      ->check(CLI::Range(2, 25))
      ->capture_default_str();
  app.add_option("TOLERANCE", arguments.tolerance)
      ->check(between(1e-5, 1e-1))
      ->capture_default_str();
  app.add_option("TEXTONS", arguments.texton_choice, "1 for 32, 2 for 64")
      ->check(CLI::Range(1, 2))
      ->capture_default_str();
  app.add_flag("--overwrite", arguments.overwrite, "Also replace files of other formats");
}

CLI::App* add_detect(CLI::App& app, DetectArguments& arguments, SharedOptions& shared) {
  CLI::App* command = app.add_subcommand("detect", "Write the boundary maps of images or folders");
  add_file_options(*command, arguments.files);
  command
      ->add_option("--map", arguments.maps,
                   "One or several, with commas or by repeating the option")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(map_names()))
      ->default_str("thin");
  command
      ->add_option("--format", arguments.format,
                   "Default: pgm; npy for stacks; png for overlay and outline")
      ->check(CLI::IsMember(output_format_names()));
  command
      ->add_option("--line-width", arguments.drawing.line_width,
                   "Of the outline and of an SVG, in pixels. Default: one that suits the size")
      ->check(between(0.1, 1000));
  command->add_flag("--invert", arguments.drawing.invert, "Draw those bright on black");
  command->add_option("--report", arguments.report, "Print one line about each image")
      ->check(CLI::IsMember({"json"}));
  command->add_flag("--stream", arguments.stream,
                    "Turn each PPM or PGM frame on stdin into a PGM on stdout");
  add_detection_options(*command, shared);
  add_model_options(*command, shared);
  return command;
}

void add_prompt_options(CLI::App& command, Prompt& prompt) {
  const auto add = [&](const char* name, const char* form, const char* help, auto take) {
    const std::size_t count = std::ranges::count(std::string_view(form), ',') + 1;
    const auto parse = [=](const std::string& text) {
      std::vector<Index> numbers;
      const std::vector<std::string> parts = CLI::detail::split(text, ',');
      for (const std::string& part : parts) {
        if (Index number = 0; CLI::detail::lexical_cast(CLI::detail::trim_copy(part), number))
          numbers.push_back(number);
      }
      if (parts.size() != count || numbers.size() != count)
        throw CLI::ValidationError(name,
                                   fmt::format("takes {} as whole numbers, not {}", form, text));
      take(numbers);
    };
    return command.add_option(name, CLI::callback_t(), help)
        ->type_name(form)
        ->type_size(1)
        ->each(parse)
        ->excludes("--seeds", "--threshold", "--regions", "--min-area", "--superpixels");
  };
  using Numbers = const std::vector<Index>&;
  add("--box", "TOP,LEFT,BOTTOM,RIGHT", "Select the object in this box; the last two are exclusive",
      [&](Numbers at) {
        prompt.box = {at[0], at[1], at[2], at[3]};
      });
  add("--click", "Y,X", "Select the object at this row and column; may be repeated",
      [&](Numbers at) {
        prompt.inside.push_back({at[0], at[1]});
      })
      ->take_all();
  add("--click-outside", "Y,X", "This pixel is no part of the object; may be repeated",
      [&](Numbers at) {
        prompt.outside.push_back({at[0], at[1]});
      })
      ->take_all();
}

CLI::App* add_segment(CLI::App& app, SegmentArguments& arguments, SharedOptions& shared) {
  constexpr Index most = INT32_MAX;
  CLI::App* command = app.add_subcommand("segment", "Divide images into regions");
  add_file_options(*command, arguments.files);
  CLI::Option* seeds = command->add_option("--seeds", arguments.seeds,
                                           "A picture of scribbles to spread, or a folder of them");
  command
      ->add_option(
          "--threshold", arguments.threshold,
          fmt::format("Remove boundaries up to this strength (default: the model's, or {})",
                      detail::default_cut_threshold))
      ->check(between(0, 1))
      ->excludes(seeds);
  command
      ->add_option("--regions", arguments.regions,
                   "Remove the weakest boundaries until this many regions remain")
      ->check(CLI::Range(Index{1}, most))
      ->excludes(seeds);
  command->add_option("--min-area", arguments.min_area, "Regions of fewer pixels join a neighbour")
      ->check(CLI::Range(Index{0}, most))
      ->excludes(seeds);
  command
      ->add_option(
          "--background", arguments.background,
          "The labels that the cut-out leaves out (default: the one with most of the border)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->needs(seeds);
  command
      ->add_option("--format", arguments.format, "For the labels. Default: png; tiff for a GeoTIFF")
      ->check(CLI::IsMember({"png", "tiff", "npy"}));
  command
      ->add_option("--superpixels", arguments.superpixels,
                   "Make about this many connected regions of like size")
      ->check(CLI::Range(Index{1}, most))
      ->excludes("--seeds", "--threshold", "--regions", "--min-area");
  add_prompt_options(*command, arguments.prompt);
  command->add_flag("--polygons", arguments.polygons, "Also write the regions as polygons");
  command->add_flag("--lines", arguments.lines,
                    "Also write each border between two regions as a line");
  command
      ->add_option("--simplify", arguments.simplify,
                   "Polygons and lines may stray this many pixels from the staircase")
      ->check(between(0, 1e6));
  command
      ->add_option("--vector-format", arguments.vector_format,
                   "For polygons and lines. Default: geojson")
      ->check(CLI::IsMember(detail::vector_format_names()));
  command->add_flag("--table", arguments.table, "Also write a CSV with a row for each region");
  command->add_flag("--explore", arguments.explore,
                    "Also write a web page to select and export objects");
  add_detection_options(*command, shared);
  add_model_options(*command, shared);
  return command;
}

CLI::App* add_train(CLI::App& app, TrainArguments& arguments, SharedOptions& shared) {
  CLI::App* command = app.add_subcommand("train", "Fit a model to images with ground truth");
  command
      ->add_option("ROOT", arguments.root,
                   "BSDS, a folder with images and groundTruth in it, or images beside their masks")
      ->required();
  command
      ->add_option("-o,--output", arguments.output,
                   "The model's file: .json, or .safetensors for a fine-tuned one")
      ->required();
  CLI::Option* split = command->add_option("--split", arguments.split)->default_str("train");
  command
      ->add_option("--ground-truth", arguments.ground_truth,
                   "A folder of ground truth, or one file; ROOT is then a folder of images, or one")
      ->excludes(split);
  command->add_option("--truth", arguments.truth, "What its pictures hold. Default: told from them")
      ->check(CLI::IsMember(detail::truth_names));
  add_ignore_option(*command, arguments.ignore);
  command->add_option(
      "--from", arguments.from,
      fmt::format("Fine-tune {} (the default for .safetensors), another small network or its file",
                  detail::default_model()));
  TrainingOptions& options = arguments.options;
  command
      ->add_option("--steps", options.steps,
                   fmt::format("Of gradient descent (default: {}, or {} with --from)",
                               detail::default_training_steps, detail::default_fine_tuning_steps))
      ->check(CLI::Range(Index{2}, Index{INT32_MAX}));
  command->add_option("--seed", options.seed)->capture_default_str();
  command
      ->add_option("--hold-out", options.hold_out,
                   "The fraction of the images that calibrates and scores the model")
      ->check(between(0, 0.9))
      ->capture_default_str();
  CLI::Option* keep = command->add_flag_callback(
      "--keep-colours", [&] { options.keep_colours = true; },
      "Never swap red, green and blue, which is the default for fine-tuning");
  command
      ->add_flag_callback(
          "--swap-colours", [&] { options.keep_colours = false; },
          "Swap them at random, where colour has no meaning")
      ->excludes(keep);
  command->add_flag("--json", arguments.json, "Print one JSON object");
  add_device_options(*command, shared);
  add_host_options(*command, shared);
  add_reading_options(*command, shared);
  return command;
}

int run(int argc, char** argv) {
  CLI::App app("Damascene finds the boundaries and regions in photographs, on a GPU or the CPU.",
               "damascene");
  app.set_version_flag("--version", "damascene " DAMASCENE_VERSION);
  app.require_subcommand(0, 1);

  SharedOptions shared;
  Form2009Arguments form_2009;
  add_form_2009(app, form_2009);
  add_detection_options(app, shared);
  DetectArguments detect;
  const CLI::App* detect_command = add_detect(app, detect, shared);
  SegmentArguments segment;
  const CLI::App* segment_command = add_segment(app, segment, shared);
  ScoreArguments score;
  const CLI::App* score_command = add_score(app, score, shared);
  BsdsArguments bsds;
  const CLI::App* bsds_command = add_bsds(app, bsds, shared);
  TrainArguments train;
  const CLI::App* train_command = add_train(app, train, shared);
  TableArguments table;
  const CLI::App* table_command = add_table(app, table);
  PlotArguments plot;
  const CLI::App* plot_command = add_plot(app, plot);
  bool json = false;
  CLI::App* doctor_command =
      app.add_subcommand("doctor", "Check the GPUs, the driver and both back ends");
  doctor_command->add_flag("--json", json, "Print one JSON object");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_done : exit_usage;
  }
  if (form_2009.image.empty() == app.get_subcommands().empty()) {
    throw UsageError("give either an image or a command; --help lists them");
  }
  // Like the other options of the 2009 form, this one may stand before a command.
  for (bool* overwrite : {&detect.files.writing.overwrite, &segment.files.writing.overwrite,
                          &score.scoring.overwrite, &bsds.scoring.overwrite})
    *overwrite |= form_2009.overwrite;
  if (detect_command->parsed()) return (detect.stream ? run_stream : run_detect)(detect, shared);
  if (segment_command->parsed()) return run_segment(segment, shared);
  if (score_command->parsed()) return run_score(score, shared);
  if (bsds_command->parsed()) return run_bsds(bsds, shared);
  if (train_command->parsed()) return run_train(train, shared);
  if (table_command->parsed()) return run_table(table);
  if (plot_command->parsed()) return run_plot(plot);
  if (doctor_command->parsed()) return run_doctor(json);
  return run_form_2009(form_2009, shared);
}

}  // namespace
}  // namespace damascene::cli

int damascene_main(int argc, char** argv) {
  using namespace damascene::cli;
  damascene::detail::reword_hints(option_for);
  reserve_closed_streams();
  finish_writes_on_interrupt();
  return_large_blocks_to_the_system();
  try {
    const int status = run(argc, argv);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    print_error("the results could not be written to standard output");
    return exit_failed;
  } catch (const UsageError& error) {
    print_error(error.what());
    return exit_usage;
  } catch (const std::exception& error) {
    print_error(error.what());
    return exit_failed;
  }
}
