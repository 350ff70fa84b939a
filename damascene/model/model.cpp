// These functions answer for a model of any kind.
#include "core/checks.hpp"
#include "detector/models.hpp"
#include "detector/pixel_network.hpp"
#include "input/levels.hpp"
#include "json_fields.hpp"
#include "learned/networks.hpp"
#include "localcues/limits.hpp"

namespace damascene::detail {

GpbSettings settings_of(const Model& model) {
  if (const auto* weights = model.as<GpbWeights>()) return weights->settings;
  if (const auto* networks = model.as<CueNetworks>()) return networks->settings;
  const auto* network = model.as<PixelNetwork>();
  require(network != nullptr, model_stage, "it has neither weights nor networks");
  return network->settings ? *network->settings : settings_of(load_model(reference_model));
}

GpbSettings settings_of(const DetectorOptions& options) {
  const GpbSettings own = settings_of(options.model);
  return {options.textons.value_or(own.textons), options.eigenvectors.value_or(own.eigenvectors),
          own.radii};
}

std::string training_record(const Model& model) {
  if (const auto* network = model.as<PixelNetwork>()) return network->training_record;
  const auto* networks = model.as<CueNetworks>();
  return networks != nullptr ? networks->training_record : "";
}

std::size_t host_weight_bytes(const Model& model) {
  Index count = 0;
  if (const auto* network = model.as<PixelNetwork>()) count = network->graph->parameter_count();
  if (const auto* networks = model.as<CueNetworks>())
    count = networks->local->parameter_count() + networks->global->parameter_count();
  // The CPU reads floats, of which Winograd's method makes 16 from 9.
  return 2 * sizeof(float) * count;
}

void check_settings(const GpbSettings& settings) {
  require_range(model_stage, "textons", settings.textons, 1, 256);
  require_range(model_stage, "eigenvectors", settings.eigenvectors, 2, 256);
  for (const auto& radii : settings.radii) {
    for (const int radius : radii) require_range(model_stage, "a radius", radius, 1, max_radius);
    require(radii[0] < radii[1] && radii[1] < radii[2], model_stage,
            "each channel's radii must ascend");
  }
}

void check_model(const Model& model) {
  check_settings(settings_of(model));
  require_range(model_stage, "threshold", model.threshold.value_or(0), 0, 1);
  for (const int band : model.bands) require_range(model_stage, "a band", band, 1, INT32_MAX);
  require(model.bands.empty() ? takes_bands(model, 3) : takes_bands(model, std::ssize(model.bands)),
          model_stage, "bands must name each of the network's input channels");
  if (model.input.range) check_range(*model.input.range);
  const auto* gpb = model.as<GpbWeights>();
  if (gpb == nullptr) return;
  constexpr double largest_weight = 1e6;
  for (const CueWeights& weights : {gpb->colour, gpb->gray}) {
    require_range(model_stage, "spb", weights.spb, -largest_weight, largest_weight);
    for (const float weight : weights.gpb)
      require_range(model_stage, "a gpb weight", weight, -largest_weight, largest_weight);
    for (const float weight : weights.mpb)
      require_range(model_stage, "an mpb weight", weight, -largest_weight, largest_weight);
  }
}

Index input_bands(const Model& model) {
  const auto* network = model.as<PixelNetwork>();
  return network != nullptr ? network->graph->bands() : 3;
}

bool takes_bands(const Model& model, Index count) {
  return count == input_bands(model) || (count == 1 && input_bands(model) == 3);
}

std::string text_of_bands(const Model& model) {
  return input_bands(model) == 3 ? "1 or 3" : std::to_string(input_bands(model));
}

void check_can_be_fine_tuned(const std::optional<Model>& model) {
  require(
      !model || (model->as<PixelNetwork>() != nullptr && model->as<PixelNetwork>()->file.empty()),
      "training",
      "only objects, objects-open, details and other models of format 3 can be fine-tuned");
}

}  // namespace damascene::detail
