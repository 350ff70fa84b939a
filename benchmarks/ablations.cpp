// This program trains the learned model without each input in turn, and prints a Markdown table of
// its scores on a held-out fifth of the images.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include "core/parallel.hpp"
#include "learned/feature_ops.hpp"
#include "training/training.hpp"

namespace damascene::bench {
namespace {

using detail::Feature;
using detail::Recipe;

std::vector<std::pair<std::string, Recipe>> variants_of(const Recipe& whole) {
  std::vector<std::pair<std::string, Recipe>> variants{{"All inputs", whole}};
  const auto add = [&](const char* name) -> Recipe& {
    return variants.emplace_back(name, whole).second;
  };
  const auto add_without = [&](const char* name, int first, int count) {
    Recipe& recipe = add(name);
    for (int feature = first; feature < first + count; ++feature)
      recipe.local.withheld.push_back(feature);
    recipe.global.withheld = recipe.local.withheld;
  };
  add("All inputs, another seed").options.seed = whole.options.seed + 1;
  add_without("No pixels", 0, Feature::colours);
  add_without("No brightness cues", Feature::first_cue, 3);
  add_without("No colour cues", Feature::first_cue + 3, 6);
  add_without("No texture cues", Feature::first_cue + 9, 3);
  add_without("No local cues at all", Feature::first_cue, Feature::cues);
  add("No sPb").global.withheld = {Feature::spb};
  Recipe& shallow = add("No levels below half size");
  shallow.local.widths.resize(2);
  shallow.global.widths.resize(2);
  return variants;
}

int run(int argc, char** argv) {
  CLI::App app("Measures what each input adds to the learned model");
  std::string images, ground_truth;
  Recipe recipe{{.steps = 8000, .hold_out = 0.2}};
  app.add_option("IMAGES", images, "A folder of images")->required();
  app.add_option("GROUND_TRUTH", ground_truth)->required();
  app.add_option("--steps", *recipe.options.steps)
      ->check(CLI::Range(2, INT32_MAX))
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  const auto set =
      std::make_shared<detail::TrainingImages>(detail::images_in_folders({images, ground_truth}));
  detail::choose_reading(*set);
  const auto variants = variants_of(recipe);
  std::vector<std::string> rows(variants.size() + 1);
  // The variants train concurrently, since one training leaves a GPU partly idle.
  detail::parallel_for(static_cast<int>(rows.size()), std::ssize(rows), [&](Index i) {
    const bool is_reference = i == std::ssize(variants);
    const detail::Training training(set, is_reference ? recipe : variants[i].second, {});
    const HeldOutScores scores =
        training.score(is_reference ? load_model("reference") : training.train());
    rows[i] = fmt::format("| {} | {:.3f} | {:.3f} | {:.3f} |",
                          is_reference ? "`reference`" : variants[i].first, scores.local.ods.f,
                          scores.thin.ods.f, scores.ucm.ods.f);
  });
  fmt::print("| ODS | `local` | `thin` | `ucm` |\n|---|---|---|---|\n{}\n", fmt::join(rows, "\n"));
  return 0;
}

}  // namespace
}  // namespace damascene::bench

int main(int argc, char** argv) try {
  return damascene::bench::run(argc, argv);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
