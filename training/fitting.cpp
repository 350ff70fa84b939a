#include "fitting.hpp"

#include <fmt/format.h>

#include "core/bands.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "detector/models.hpp"
#include "learned/networks.hpp"
#include "network/graph_tuner.hpp"
#include "sample_pool.hpp"

namespace damascene::detail {

namespace {

constexpr float peak_rate = 2e-3F;
constexpr float weight_decay = 0.3F;

/// Returns the learning rate as a fraction of its peak. It warms up quickly, and decays linearly to
/// 0.
float learning_rate_schedule(Index step, Index steps) {
  const float done = (static_cast<float>(step) + 0.5F) / static_cast<float>(steps);
  return min(25 * done, 1 - done);
}

/// Reports a finished step, and ten times in all with the mean loss since the last time.
void report_step(const Recipe& recipe, TrainingProgress progress,
                 const std::function<double()>& take_loss) {
  constexpr Index reports = 10;
  if (reports * progress.done / progress.total > reports * (progress.done - 1) / progress.total)
    progress.loss = take_loss();
  if (!std::isfinite(progress.loss.value_or(0)))
    throw Error(fmt::format("training: the {} has diverged; try another seed", progress.activity));
  recipe.report(progress);
}

Network fit_network(Context& context, const std::vector<Example>& examples, const Model& model,
                    Fitted fitted, const Recipe& recipe, Stop& stop) {
  const bool is_local = fitted == Fitted::local;
  const NetworkConfig& config = is_local ? recipe.local : recipe.global;
  const Index steps = (recipe.steps() + (is_local ? 1 : 0)) / 2;
  SamplePool samples(context, examples, model, fitted, recipe, stop.is_due() ? 0 : steps);
  Optimiser optimiser(context, random_network(config.architecture, splitmix64(recipe.options.seed) +
                                                                       (is_local ? 2 : 3)));
  for (Index step = 0; step < steps && !stop.is_due(); ++step, ++stop.steps_taken) {
    optimiser.step(samples.next_batch(), peak_rate * learning_rate_schedule(step, steps),
                   weight_decay);
    for (const int channel : config.withheld) optimiser.ignore_inputs(channel, 1);
    report_step(recipe, {is_local ? "local network" : "global network", step + 1, steps},
                [&] { return optimiser.take_loss(); });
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
          .networks = share_networks(
              CueNetworks{.local = random_network(recipe.local.architecture, recipe.options.seed),
                          .global = random_network(recipe.global.architecture, recipe.options.seed),
                          .affinity_scale = recipe.affinity_scale})};
}

Model with_bands(Model model, const std::vector<int>& bands) {
  const auto count = static_cast<int>(bands.size());
  model.bands = bands;
  if (takes_bands(model, bands.empty() ? 3 : count)) return model;
  require(input_bands(model) == 3, "training",
          fmt::format("the model takes {} bands, and the images have {}", input_bands(model),
                      bands.empty() ? "1 or 3" : std::to_string(count)));
  PixelNetwork network = *networks_as<PixelNetwork>(model.networks);
  std::vector<GraphLayer> layers = network.graph->layers();
  GraphLayer& first = layers.front();
  const std::vector<Half> old = std::exchange(first.weights, {});
  for (auto rgb = old.begin(); rgb != old.end(); rgb += 3) {
    if (count > 3) {
      first.weights.insert(first.weights.end(), rgb, rgb + 3);
    } else {
      first.weights.push_back(to_half(to_float(rgb[0]) + to_float(rgb[1]) + to_float(rgb[2])));
    }
    first.weights.insert(first.weights.end(), count - colour_bands(count), to_half(0));
  }
  first.inputs = count;
  network.graph =
      std::make_shared<Graph>(std::move(layers), network.graph->mean(), network.graph->scale());
  model.networks = share_networks(std::move(network));
  return model;
}

Model fit_networks(Context& context, const std::vector<Example>& examples, const Recipe& recipe,
                   Stop& stop) {
  Model model = untrained_model(recipe);
  CueNetworks networks = *networks_as<CueNetworks>(model.networks);
  networks.local = fit_network(context, examples, model, Fitted::local, recipe, stop);
  model.networks = share_networks(networks);
  networks.global = fit_network(context, examples, model, Fitted::global, recipe, stop);
  model.networks = share_networks(std::move(networks));
  return model;
}

Model fine_tune(Context& context, const std::vector<Example>& examples, const Model& start,
                const Recipe& recipe, Stop& stop) {
  constexpr Index count = 4;
  constexpr Index largest_side = 192;
  // Of 0.001 to 0.03, this did best in fitting `objects` to BRIND's labels of four images of train.
  constexpr float peak_fraction = 0.003F;
  const Index side = min(sample_side(examples), largest_side);
  Augmenter augmenter(context, examples, splitmix64(recipe.options.seed), recipe.keeps_colours(),
                      count);
  GraphTuner tuner(context, networks_as<PixelNetwork>(start.networks)->graph);
  const Array<float, 4> images(context, {count, side, side, input_bands(start)});
  const Array<std::uint8_t, 3> stored(context, {count, side, side});
  const Array<float, 3> targets(context, stored.shape());
  Crops whole;
  for (Index i = 0; i < count; ++i) whole.each[i].image = i;
  for (Index step = 0; step < recipe.steps() && !stop.is_due(); ++step, ++stop.steps_taken) {
    for (Index i = 0; i < count; ++i) augmenter.augment(images[i], stored[i], i % 2 == 1);
    for_each(context, targets.shape(), CropTargets{stored, whole, targets});
    tuner.step({images, targets}, peak_fraction * learning_rate_schedule(step, recipe.steps()));
    report_step(recipe, {"network", step + 1, recipe.steps()}, [&] { return tuner.take_loss(); });
  }
  Model model = start;
  model.networks = share_networks(PixelNetwork{tuner.graph()});
  return model;
}

}  // namespace damascene::detail
