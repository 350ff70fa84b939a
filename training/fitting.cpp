#include "fitting.hpp"

#include <fmt/format.h>

#include "detector/models.hpp"
#include "learned/networks.hpp"
#include "sample_pool.hpp"

namespace damascene::detail {

namespace {

constexpr float peak_rate = 2e-3F;
constexpr float weight_decay = 0.3F;

/// Returns the learning rate as a share of its peak. It warms up quickly, and decays linearly to 0.
float learning_rate_schedule(Index step, Index steps) {
  const float done = (static_cast<float>(step) + 0.5F) / static_cast<float>(steps);
  return smaller(25 * done, 1 - done);
}

Network fit_network(Context& context, const std::vector<Example>& examples, const Model& model,
                    Fitted fitted, const Recipe& recipe) {
  constexpr Index reports = 10;
  const bool is_local = fitted == Fitted::local;
  const NetworkConfig& config = is_local ? recipe.local : recipe.global;
  const Index steps = (recipe.options.steps + (is_local ? 1 : 0)) / 2;
  SamplePool samples(context, examples, model, fitted, recipe.options, steps);
  Optimiser optimiser(context, random_network(config.architecture, splitmix64(recipe.options.seed) +
                                                                       (is_local ? 2 : 3)));
  for (Index step = 0; step < steps; ++step) {
    optimiser.step(samples.next_batch(), peak_rate * learning_rate_schedule(step, steps),
                   weight_decay);
    for (const int channel : config.withheld) optimiser.ignore_inputs(channel, 1);
    TrainingProgress progress{is_local ? "local network" : "global network", step + 1, steps};
    if (reports * (step + 1) / steps > reports * step / steps)
      progress.loss = optimiser.take_loss();
    if (!std::isfinite(progress.loss.value_or(0)))
      throw Error(
          fmt::format("training: the {} has diverged; try another seed", progress.activity));
    recipe.report(progress);
  }
  Network network = optimiser.network();
  for (const Layer& layer : config.architecture.layers())
    set_layer(network, layer, quantised_layer(network, layer));
  return network;
}

}  // namespace

Model untrained_model(const Recipe& recipe) {
  const Model reference = load_model(reference_model);
  return {.textons = reference.textons,
          .eigenvectors = reference.eigenvectors,
          .radii = reference.radii,
          .networks = std::make_shared<Networks>(
              Networks{.local = random_network(recipe.local.architecture, recipe.options.seed),
                       .global = random_network(recipe.global.architecture, recipe.options.seed),
                       .affinity_scale = recipe.affinity_scale})};
}

Model fit_networks(Context& context, const std::vector<Example>& examples, const Recipe& recipe) {
  Model model = untrained_model(recipe);
  Networks networks = *model.networks;
  networks.local = fit_network(context, examples, model, Fitted::local, recipe);
  model.networks = std::make_shared<Networks>(networks);
  networks.global = fit_network(context, examples, model, Fitted::global, recipe);
  model.networks = std::make_shared<Networks>(std::move(networks));
  return model;
}

}  // namespace damascene::detail
