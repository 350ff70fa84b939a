#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "bsds/names.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "detector/models.hpp"
#include "interrupts.hpp"
#include "io/files.hpp"
#include "splits.hpp"
#include "text/escaping.hpp"

namespace damascene::cli {
namespace {

/// Fails before the training, rather than after it, if the model cannot be written.
void check_model_path(const std::filesystem::path& output, const std::string& extension,
                      const Paths& inputs) {
  if (detail::lower_case_extension(output) != extension || is_directory(output))
    throw UsageError(output.string() + ": the output must be a file whose name ends in " +
                     extension);
  claim_named_file(output, inputs);
}

/// A model of format 3 gets all of the images' bands, unless it knows its own or some are named.
TrainingSet find_training_set(const TrainArguments& arguments, const SharedOptions& shared,
                              const std::optional<Model>& from) {
  const Split split = arguments.ground_truth.empty()
                          ? find_split(arguments.root, arguments.split, "train")
                          : Split{"", arguments.root, arguments.ground_truth};
  const RasterOptions& photo = shared.photo;
  TrainingFolders folders{.images = split.images,
                          .ground_truth = split.ground_truth,
                          .masks = shared.mask,
                          .max_pixels = photo.max_pixels,
                          .bands = photo.bands,
                          .all_bands = from.has_value(),
                          .page = photo.page};
  if (from && photo.bands.empty() && !photo.all_bands) folders.bands = from->bands;
  if (photo.range) {
    folders.range = {photo.range->low, photo.range->high};
    folders.range_in_percent = photo.range->in_percent;
  }
  return TrainingSet::from_folders(folders, detail::truth_named(arguments.truth), arguments.ignore);
}

/// Returns the name of the model to fine-tune, which is empty if one is trained from the start.
std::string model_to_tune(const TrainArguments& arguments, const RasterOptions& photo) {
  const Index bands = std::ssize(photo.bands);
  const bool needs_format_3 = photo.all_bands ||
                              (bands > 0 && bands != detail::colour_bands(bands)) ||
                              detail::lower_case_extension(arguments.output) == ".safetensors";
  return arguments.from.empty() && needs_format_3 ? detail::default_model() : arguments.from;
}

/// A `ProgressPrinter` prints a line for each tenth of a network's steps, and a bar on a terminal.
class ProgressPrinter {
 public:
  explicit ProgressPrinter(bool quiet) : quiet_(quiet) {}

  void operator()(const TrainingProgress& progress) {
    if (progress.done == 1) bar_.emplace(progress.activity, quiet_);
    if (progress.loss && !quiet_) {
      print_note(fmt::format("{}: step {} of {}, loss {:.4f}", progress.activity, progress.done,
                             progress.total, *progress.loss));
    }
    if (progress.done % (progress.total / 1000 + 1) == 0 || progress.done == progress.total)
      (*bar_)(progress.done, progress.total);
  }

 private:
  bool quiet_;
  std::optional<ProgressBar> bar_;
};

nlohmann::ordered_json held_out_scores(const Trainer& trainer, const Model& model) {
  const auto json_of = [](const bsds::Scores& scores) {
    return nlohmann::ordered_json{{"ods", scores.ods.f},
                                  {"ois", scores.ois.f},
                                  {"ap", scores.ap},
                                  {"threshold", scores.ods.threshold}};
  };
  const HeldOutScores scores = trainer.score(model);
  nlohmann::ordered_json json{{"thin", json_of(scores.thin)},
                              {"ucm", json_of(scores.ucm)},
                              {"local", json_of(scores.local)}};
  if (const std::optional<bsds::RegionScores>& regions = scores.ucm.regions) {
    json["regions"] = {{"panoptic_quality", regions->panoptic_quality.ods},
                       {"adapted_rand_error", regions->adapted_rand_error.ods},
                       {"covering", regions->covering.ods},
                       {"vi", regions->vi.ods}};
  }
  return json;
}

/// Returns a name beside `output` that no file has, such as mine.interrupted.json.
std::filesystem::path name_for_unfinished(const std::filesystem::path& output) {
  for (int number = 1;; ++number) {
    std::filesystem::path name = output;
    name.replace_extension(fmt::format(".interrupted{}{}",
                                       number > 1 ? fmt::format("-{}", number) : "",
                                       output.extension().string()));
    std::error_code ignored;
    if (!exists(symlink_status(name, ignored))) return name;
  }
}

/// After an interrupt this saves the model under another name, and does not return.
Model train_and_save(const Trainer& trainer, const std::filesystem::path& output) {
  const InterruptGuard guard;
  Model model = trainer.train([] {
    if (is_interrupted()) print_note("finishing the model as it is; another Ctrl-C drops it");
    return is_interrupted();
  });
  const std::filesystem::path path = is_interrupted() ? name_for_unfinished(output) : output;
  save_model(path, model);
  if (path == output) return model;
  print_note(fmt::format("the model after {} steps is in {}",
                         detail::parse_json(detail::training_record(model))["steps"].get<Index>(),
                         path.string()));
  return model;
}

/// `from` names the model that was fine-tuned, if any.
void print_training(const nlohmann::ordered_json& result, const std::string& from) {
  const int held_out = result["held_out_images"];
  fmt::print("Images: {} trained on, {} held out\n", result["images"].get<int>(), held_out);
  if (result.contains("bands"))
    fmt::print("Bands: {}\n", fmt::join(result["bands"].get<std::vector<int>>(), ","));
  if (held_out == 0) return;
  const std::string rival = from.empty() ? detail::reference_model : from;
  const nlohmann::ordered_json& rivals = result[from.empty() ? "reference" : "from"];
  for (const char* map : {"thin", "ucm"}) {
    const nlohmann::ordered_json& own = result["held_out"][map];
    fmt::print(
        "Held out, {:<4}  ODS {:.4f}  OIS {:.4f}  AP {:.4f}  (ODS at threshold {:.2f}; {} "
        "has {:.4f})\n",
        map, own["ods"].get<double>(), own["ois"].get<double>(), own["ap"].get<double>(),
        own["threshold"].get<double>(), rival, rivals[map]["ods"].get<double>());
  }
  if (result["held_out"].contains("regions")) {
    const nlohmann::ordered_json& own = result["held_out"]["regions"];
    fmt::print(
        "Held out, regions  panoptic quality {:.4f}  covering {:.4f}  (the first at threshold "
        "{:.2f}; {} has {:.4f})\n",
        own["panoptic_quality"].get<double>(), own["covering"].get<double>(),
        result["threshold"].get<double>(), rival,
        rivals["regions"]["panoptic_quality"].get<double>());
  }
  if (result["gain_is_uncertain"].get<bool>())
    fmt::print("With fewer than five images held out, the gain is uncertain.\n");
}

}  // namespace

int run_train(const TrainArguments& arguments, const SharedOptions& shared) {
  TrainingOptions options = arguments.options;
  const std::string from = model_to_tune(arguments, shared.photo);
  if (!from.empty()) options.from = load_model(from);
  detail::check_can_be_fine_tuned(options.from);
  const TrainingSet set = find_training_set(arguments, shared, options.from);
  Paths inputs = set.files();
  inputs.push_back(model_file_of({.model = from}));
  check_model_path(arguments.output, options.from ? ".safetensors" : ".json", inputs);
  const Context context = open_context(shared);
  options.progress = ProgressPrinter(shared.quiet);
  const Trainer trainer(set, options,
                        {context.backend(), context.device(), shared.threads, shared.memory});
  for (const std::string& warning : trainer.warnings()) print_warning(warning);
  if (!shared.quiet) {
    const std::string kind = detail::name_of(set.truth());
    print_note(fmt::format("training on {}; the ground truth is read as {}{}",
                           context.device_name(), kind,
                           set.truth_read_as() == kind ? "" : " (" + set.truth_read_as() + ")"));
  }

  // The model is saved first, so that it is not lost if the scoring fails.
  const Model model = train_and_save(trainer, arguments.output);
  auto result = detail::parse_json(detail::training_record(model));
  if (!model.bands.empty()) result["bands"] = model.bands;
  result["threshold"] = model.threshold.value_or(0);
  if (trainer.held_out_count() > 0) {
    result["gain_is_uncertain"] = trainer.gain_is_uncertain();
    result["held_out"] = held_out_scores(trainer, model);
    result["reference"] = held_out_scores(trainer, load_model(detail::reference_model));
    if (options.from) result["from"] = held_out_scores(trainer, *options.from);
  }
  arguments.json ? print_json(result) : print_training(result, from);
  return exit_done;
}

}  // namespace damascene::cli
