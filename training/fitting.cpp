// The loss is the cross-entropy with the annotators' mean, and the optimiser is Adam. Only training
// from random weights decays them. An eighth of the samples are gray, so one model serves both
// kinds of image.
#include "fitting.hpp"

#include <fmt/format.h>

#include "core/bands.hpp"
#include "core/checks.hpp"
#include "core/for_each.hpp"
#include "detector/models.hpp"
#include "detector/pixel_network.hpp"
#include "learned/networks.hpp"
#include "network/trainer.hpp"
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

/// Calls `step` with the learning rate's fraction of its peak, and reports after each. Ten reports
/// have the mean loss since the last of them.
void take_steps(NetworkTrainer& trainer, const char* activity, Index steps, const Recipe& recipe,
                Stop& stop, const std::function<void(float)>& step) {
  constexpr Index reports = 10;
  for (Index done = 0; done < steps && !stop.is_due(); ++done, ++stop.steps_taken) {
    step(learning_rate_schedule(done, steps));
    TrainingProgress progress{activity, done + 1, steps};
    if (reports * (done + 1) / steps > reports * done / steps) progress.loss = trainer.take_loss();
    if (!std::isfinite(progress.loss.value_or(0)))
      throw Error(fmt::format("training: the {} has diverged; try another seed", activity));
    recipe.report(progress);
  }
}

/// Each trained weight moves in proportion to the root mean square of its layer's.
std::vector<float> fine_tuning_rates(const Graph& graph) {
  // A new band's weights start at zero, and at the usual rate would stay too small to matter.
  constexpr float new_band_speed = 20;
  std::vector<float> rates(graph.parameter_count());
  // The head stays as it is. Its outputs are neighbouring pixels, which must not drift apart.
  for (int node = 1; node + 1 < graph.size(); ++node) {
    const std::vector<Half>& weights = graph.nodes()[node].weights;
    double squares = 0;
    for (const Half weight : weights) squares += to_float(weight) * to_float(weight);
    std::fill(rates.begin() + graph.first_parameter(node),
              rates.begin() + graph.first_parameter(node + 1),
              static_cast<float>(std::sqrt(squares / static_cast<double>(weights.size()))));
  }
  const std::vector<Half>& first = graph.nodes()[1].weights;
  std::vector<bool> is_used(graph.bands());
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (to_float(first[i]) != 0) is_used[i % is_used.size()] = true;
  }
  for (std::size_t i = 0; i < first.size(); ++i)
    rates[i] *= is_used[i % is_used.size()] ? 1 : new_band_speed;
  return rates;
}

SharedGraph fit_network(Context& context, const std::vector<Example>& examples, const Model& model,
                        Fitted fitted, const Recipe& recipe, Stop& stop) {
  const bool is_local = fitted == Fitted::local;
  const NetworkConfig& config = is_local ? recipe.local : recipe.global;
  const Index steps = (recipe.steps() + (is_local ? 1 : 0)) / 2;
  SamplePool samples(context, examples, model, fitted, recipe, stop.is_due() ? 0 : steps);
  UNet network = random_unet(config.widths, splitmix64(recipe.options.seed) + (is_local ? 2 : 3));
  std::vector<float> rates(network.graph()->parameter_count(), 1);
  std::vector<Half>& first = network.nodes[1].weights;
  for (const int channel : config.withheld) {
    for (std::size_t i = channel; i < first.size(); i += input_channels) rates[i] = first[i] = 0;
  }
  NetworkTrainer trainer(context, network.graph(), rates);
  take_steps(trainer, is_local ? "local network" : "global network", steps, recipe, stop,
             [&](float fraction) {
               const TrainingBatch batch = samples.next_batch();
               trainer.step(batch.feed, batch.targets, peak_rate * fraction, weight_decay);
             });
  network = UNet(trainer.nodes());
  for (Node* layer : network.layers()) set_layer(*layer, quantised_layer(*layer));
  return network.graph();
}

}  // namespace

Model untrained_model(const Recipe& recipe) {
  return {std::make_shared<CueNetworks>(CueNetworks{
      settings_of(load_model(reference_model)),
      random_unet(recipe.local.widths, recipe.options.seed).graph(),
      random_unet(recipe.global.widths, recipe.options.seed).graph(), recipe.affinity_scale})};
}

Model with_bands(Model model, const std::vector<int>& bands) {
  const auto count = static_cast<int>(bands.size());
  model.bands = bands;
  if (takes_bands(model, bands.empty() ? 3 : count)) return model;
  require(input_bands(model) == 3, "training",
          fmt::format("the model takes {} bands, and the images have {}", input_bands(model),
                      bands.empty() ? "1 or 3" : std::to_string(count)));
  PixelNetwork network = *model.as<PixelNetwork>();
  std::vector<Node> nodes = network.graph->nodes();
  Node& first = nodes[1];
  const std::vector<Half> old = std::exchange(first.weights, {});
  for (auto rgb = old.begin(); rgb != old.end(); rgb += 3) {
    if (count > 3) {
      first.weights.insert(first.weights.end(), rgb, rgb + 3);
    } else {
      first.weights.push_back(to_half(to_float(rgb[0]) + to_float(rgb[1]) + to_float(rgb[2])));
    }
    first.weights.insert(first.weights.end(), count - colour_bands(count), to_half(0));
  }
  std::get<ops::Unfold>(nodes[0].op).bands = count;
  network.graph = std::make_shared<Graph>(std::move(nodes), network.graph->depth_to_space());
  model.method = std::make_shared<PixelNetwork>(std::move(network));
  return model;
}

Model fit_networks(Context& context, const std::vector<Example>& examples, const Recipe& recipe,
                   Stop& stop) {
  Model model = untrained_model(recipe);
  CueNetworks networks = *model.as<CueNetworks>();
  networks.local = fit_network(context, examples, model, Fitted::local, recipe, stop);
  model.method = std::make_shared<CueNetworks>(networks);
  networks.global = fit_network(context, examples, model, Fitted::global, recipe, stop);
  model.method = std::make_shared<CueNetworks>(networks);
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
  const PixelNetwork& network = *start.as<PixelNetwork>();
  NetworkTrainer trainer(context, network.graph, fine_tuning_rates(*network.graph));
  const Array<float, 4> images(context, {count, side, side, input_bands(start)});
  const Array<std::uint8_t, 3> stored(context, {count, side, side});
  const Array<float, 3> targets(context, stored.shape());
  Crops whole;
  for (Index i = 0; i < count; ++i) whole.each[i].image = i;
  take_steps(trainer, "network", recipe.steps(), recipe, stop, [&](float fraction) {
    for (Index i = 0; i < count; ++i) augmenter.augment(images[i], stored[i], i % 2 == 1);
    for_each(context, targets.shape(), CropTargets{stored, whole, targets});
    trainer.step({targets.shape(), images}, targets, peak_fraction * fraction);
  });
  Model model = start;
  model.method = std::make_shared<PixelNetwork>(PixelNetwork{
      .graph = std::make_shared<Graph>(trainer.nodes(), network.graph->depth_to_space()),
      .settings = network.settings});
  return model;
}

}  // namespace damascene::detail
