#include "damascene/training/networks.hpp"

#include <fmt/format.h>

#include "damascene/training/views.hpp"

namespace damascene::training {

using namespace detail;

namespace {

constexpr float peak_rate = 2e-3F;
constexpr float weight_decay = 0.3F;

/// Rises quickly, and then falls evenly to 0.
float share_of_rate(Index step, Index steps) {
  const float done = (static_cast<float>(step) + 0.5F) / static_cast<float>(steps);
  return smaller(25 * done, 1 - done);
}

Network fit_network(Context& context, const std::vector<Example>& examples,
                    const DetectorOptions& options, const Recipe& recipe,
                    const OnProgress& on_progress) {
  constexpr Index reports = 10;
  const bool is_local = !options.model.networks;
  const Course& course = is_local ? recipe.local : recipe.global;
  const Index steps = (recipe.steps + (is_local ? 1 : 0)) / 2;
  ViewPool views(context, examples, options, recipe, steps);
  Learner learner(context,
                  random_network(course.architecture, scramble(recipe.seed) + (is_local ? 2 : 3)));
  for (Index step = 0; step < steps; ++step) {
    learner.learn(views.next_lesson(), peak_rate * share_of_rate(step, steps), weight_decay);
    for (const int channel : course.withheld) learner.ignore_inputs(channel, 1);
    Progress progress{is_local ? "local network" : "global network", step + 1, steps};
    if (reports * (step + 1) / steps > reports * step / steps) progress.loss = learner.take_loss();
    if (!std::isfinite(progress.loss.value_or(0)))
      throw Error(
          fmt::format("training: the {} has diverged; try another seed", progress.activity));
    on_progress(progress);
  }
  Network network = learner.network();
  for (const Layer& layer : course.architecture.layers())
    set_layer(network, layer, rounded_layer(network, layer));
  return network;
}

}  // namespace

Model untrained_model(const Recipe& recipe) {
  const Model reference = load_model("reference");
  return {.textons = reference.textons,
          .eigenvectors = reference.eigenvectors,
          .radii = reference.radii,
          .networks = std::make_shared<Networks>(
              Networks{.local = random_network(recipe.local.architecture, recipe.seed),
                       .global = random_network(recipe.global.architecture, recipe.seed),
                       .affinity_scale = recipe.affinity_scale})};
}

Model fit_networks(Context& context, const std::vector<Example>& examples, const Recipe& recipe,
                   const OnProgress& on_progress) {
  DetectorOptions options{untrained_model(recipe)};
  Networks networks = *std::exchange(options.model.networks, {});
  networks.local = fit_network(context, examples, options, recipe, on_progress);
  options.model.networks = std::make_shared<Networks>(networks);
  networks.global = fit_network(context, examples, options, recipe, on_progress);
  options.model.networks = std::make_shared<Networks>(std::move(networks));
  return options.model;
}

}  // namespace damascene::training
