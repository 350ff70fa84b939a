#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "bsds/names.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "core/text.hpp"
#include "detector/models.hpp"
#include "interrupts.hpp"
#include "io/files.hpp"
#include "splits.hpp"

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
  return TrainingSet::from_folders(folders, detail::truth_named(arguments.truth));
}

/// Returns the name of the model to fine-tune, which is empty if one is trained from the start.
std::string model_to_tune(const TrainArguments& arguments, const RasterOptions& photo) {
  const Index bands = std::ssize(photo.bands);
  const bool needs_format_3 = photo.all_bands ||
                              (bands > 0 && bands != detail::colour_bands(bands)) ||
                              detail::lower_case_extension(arguments.output) == ".safetensors";
  return arguments.from.empty() && needs_format_3 ? detail::tunable_model : arguments.from;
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
  return {{"thin", json_of(scores.thin)},
          {"ucm", json_of(scores.ucm)},
          {"local", json_of(scores.local)}};
}

/// `from` names the model that was fine-tuned, if any.
void print_training(const nlohmann::ordered_json& result, const std::string& from) {
  const int held_out = result["held_out_images"];
  fmt::print("Images: {} trained on, {} held out\n", result["images"].get<int>(), held_out);
  if (result.contains("bands"))
    fmt::print("Bands: {}\n", fmt::join(result["bands"].get<std::vector<int>>(), ","));
  if (held_out == 0) return;
  for (const char* map : {"thin", "ucm"}) {
    const nlohmann::ordered_json& own = result["held_out"][map];
    fmt::print(
        "Held out, {:<4}  ODS {:.4f}  OIS {:.4f}  AP {:.4f}  (ODS at threshold {:.2f}; {} "
        "has {:.4f})\n",
        map, own["ods"].get<double>(), own["ois"].get<double>(), own["ap"].get<double>(),
        own["threshold"].get<double>(), from.empty() ? detail::reference_model : from,
        result[from.empty() ? "reference" : "from"][map]["ods"].get<double>());
  }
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
    print_note(fmt::format("training on {}; the ground truth is read as {}", context.device_name(),
                           detail::name_of(set.truth())));
  }

  const Model model = trainer.train();
  {
    // The model is saved first, so that it is not lost if the scoring fails.
    const InterruptGuard guard;
    save_model(arguments.output, model);
  }
  auto result = detail::parse_json(detail::training_record(model));
  if (!model.bands.empty()) result["bands"] = model.bands;
  if (trainer.held_out_count() > 0) {
    result["held_out"] = held_out_scores(trainer, model);
    result["reference"] = held_out_scores(trainer, load_model(detail::reference_model));
    if (options.from) result["from"] = held_out_scores(trainer, *options.from);
  }
  arguments.json ? print_json(result) : print_training(result, from);
  return exit_done;
}

}  // namespace damascene::cli
