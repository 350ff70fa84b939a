#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "damascene/cli/commands.hpp"
#include "damascene/cli/console.hpp"
#include "damascene/cli/interrupts.hpp"
#include "damascene/cli/jobs.hpp"
#include "damascene/cli/splits.hpp"
#include "damascene/model_checks.hpp"
#include "damascene/training/training.hpp"
#include "io/files.hpp"
#include "io/text.hpp"

namespace damascene::cli {
namespace {

using training::TruthKind;

/// Finds out now, and not after the training, that the model cannot be written.
void check_model_path(const std::filesystem::path& output) {
  if (detail::lower_case_extension(output) != ".json" || is_directory(output))
    throw UsageError(output.string() + ": the output must be a file whose name ends in .json");
  const std::filesystem::path probe =
      output.parent_path() / fmt::format(".{}.probe", output.filename().string());
  detail::write_file(probe, "");
  remove(probe);
}

training::TrainingSet find_training_set(const TrainArguments& arguments,
                                        const SharedOptions& shared) {
  const Split split = arguments.ground_truth.empty()
                          ? find_split(arguments.root, arguments.split, "train")
                          : Split{"", arguments.root, arguments.ground_truth};
  training::TrainingSet set{.files = bsds::pair_files(images_in(split.images), split.ground_truth),
                            .photo = photo_options(shared)};
  std::vector<Job> jobs;
  for (const auto& [name, files] : set.files.images)
    jobs.push_back({.input = files.input, .name = name});
  find_companions(jobs, &Job::mask, shared.mask, "--mask");
  for (const Job& job : jobs) set.masks[job.input] = job.mask;
  set.truth = arguments.truth.empty()       ? set.find_truth_kind()
              : arguments.truth == "labels" ? TruthKind::labels
                                            : TruthKind::boundaries;
  return set;
}

/// A bar on a terminal, and anywhere a line for each tenth of a network's steps.
class TrainingProgress {
 public:
  explicit TrainingProgress(bool quiet) : quiet_(quiet) {}

  void operator()(const training::Progress& progress) {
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

nlohmann::ordered_json held_out_scores(const training::Training& training, const Model& model) {
  const auto json_of = [](const bsds::Scores& scores) {
    return nlohmann::ordered_json{{"ods", scores.ods.f},
                                  {"ois", scores.ois.f},
                                  {"ap", scores.ap},
                                  {"threshold", scores.ods.threshold}};
  };
  const training::MapScores scores = training.score(model);
  return {{"thin", json_of(scores.thin)},
          {"ucm", json_of(scores.ucm)},
          {"local", json_of(scores.local)}};
}

void print_training(const nlohmann::ordered_json& result) {
  const int held_out = result["held_out_images"];
  fmt::print("Images: {} trained on, {} held out\n", result["images"].get<int>(), held_out);
  if (held_out == 0) return;
  for (const char* map : {"thin", "ucm"}) {
    const nlohmann::ordered_json& own = result["held_out"][map];
    fmt::print(
        "Held out, {:<4}  ODS {:.4f}  OIS {:.4f}  AP {:.4f}  (ODS at threshold {:.2f}; reference "
        "has {:.4f})\n",
        map, own["ods"].get<double>(), own["ois"].get<double>(), own["ap"].get<double>(),
        own["threshold"].get<double>(), result["reference"][map]["ods"].get<double>());
  }
}

}  // namespace

int run_train(const TrainArguments& arguments, const SharedOptions& shared) {
  training::TrainingSet set = find_training_set(arguments, shared);
  check_model_path(arguments.output);
  const char* truth = set.truth == TruthKind::labels ? "labels" : "boundaries";
  const Context context = std::move(open_contexts(shared, 1).front());
  const training::Training training(std::move(set), arguments.recipe,
                                    {.backend = context.backend(),
                                     .device = context.device(),
                                     .threads = shared.threads,
                                     .memory_budget = shared.memory},
                                    TrainingProgress(shared.quiet));
  for (const std::string& warning : training.warnings()) print_warning(warning);
  if (!shared.quiet) {
    print_note(fmt::format("training on {}; the ground truth is read as {}", context.device_name(),
                           truth));
  }

  const Model model = training.train();
  nlohmann::ordered_json result{{"damascene", DAMASCENE_VERSION},
                                {"device", context.device_name()},
                                {"truth", truth},
                                {"steps", arguments.recipe.steps},
                                {"seed", arguments.recipe.seed},
                                {"keep_colours", arguments.recipe.keeps_colours},
                                {"images", training.trained_count()},
                                {"held_out_images", training.held_out_count()}};
  {
    // Before the scoring, whose failure must not cost the model.
    const Writing writing;
    detail::write_file(arguments.output,
                       detail::json_text(detail::learned_model_json(model, result)) + "\n");
  }
  if (training.held_out_count() > 0) {
    result["held_out"] = held_out_scores(training, model);
    result["reference"] = held_out_scores(training, load_model("reference"));
  }
  arguments.json ? print_json(result) : print_training(result);
  return exit_done;
}

}  // namespace damascene::cli
