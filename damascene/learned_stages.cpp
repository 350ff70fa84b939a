#include "damascene/learned_stages.hpp"

#include "core/for_each.hpp"
#include "core/rect.hpp"
#include "damascene/ridge_ops.hpp"

namespace damascene::detail {
namespace {

struct UploadedNetworks {
  UploadedNetworks(Context& context, const std::shared_ptr<const Networks>& networks)
      : local(upload_vector(context, networks->local.parameters)),
        global(upload_vector(context, networks->global.parameters)) {}

  Array<float, 1> local;
  Array<float, 1> global;
};

Rect seen_from(const Rect& tile, const Architecture& architecture, const Shape<2>& size) {
  const Rect near = with_halo(tile, architecture.reach(), size);
  const Index above = near.y % architecture.stride();
  const Index left = near.x % architecture.stride();
  return {near.y - above, near.x - left, near.height + above, near.width + left};
}

View<const float, 2> transposed(View<const float, 2> map) {
  return {map.data(), {map.shape(1), map.shape(0)}, {map.stride(1), map.stride(0)}, map.memory()};
}

/// A network also sees the image transposed, and `logits` becomes the mean of all passes so far. Of
/// the reflections, only this one keeps the corner that tiles and logits count from.
void blend_network(Context& context, const Model& model, bool is_global,
                   View<const std::uint8_t, 3> features, const std::vector<Rect>& tiles,
                   View<float, 2> logits) {
  const Architecture& architecture =
      (is_global ? model.networks->global : model.networks->local).architecture;
  const UploadedNetworks& uploaded = resource<UploadedNetworks>(context, model.networks);
  const float* parameters = (is_global ? uploaded.global : uploaded.local).data();
  for (const Rect& tile : tiles) {
    const Rect seen = seen_from(tile, architecture, logits.shape());
    float passes = is_global ? 2 : 0;
    for (const bool is_transposed : {false, true}) {
      const Index height = is_transposed ? seen.width : seen.height;
      const Index width = is_transposed ? seen.height : seen.width;
      Array<float, 4> input(context, {1, height, width, input_channels});
      const Array<float, 3> own(context, {1, height, width});
      const Crop crop{.first = {seen.y, seen.x}, .is_transposed = is_transposed};
      for_each(context, own.shape(),
               NetworkInput{as_stack(features), is_global, {{crop}}, Quads(input), own});
      add_logits(context, architecture, parameters, std::move(input), own);
      const View<const float, 2> upright = is_transposed ? transposed(own[0]) : own[0];
      for_each_pixel(
          context, {tile.height, tile.width},
          BlendLogits{upright.crop(relative_to(tile, seen)), 1 / ++passes, logits.crop(tile)});
    }
  }
  for_each_pixel(context, logits.shape(), ClearFlat{features, logits});
}

}  // namespace

void describe_image(Context& context, View<const float, 3> image, const CueLabels& labels,
                    const CueOptions& options, const std::vector<Rect>& tiles,
                    ChannelGradients first_gradients, View<std::uint8_t, 3> features) {
  const View<std::uint8_t, 3> colours = features.slice(0, 0, Feature::colours);
  for_each(context, colours.shape(), ColourFeatures{image, colours});
  if (labels.gray) fill_bytes(context, features.slice(0, Feature::first_cue, Feature::cues), 0);
  for (const Rect& tile : tiles) {
    ChannelGradients gradients = std::exchange(first_gradients, {});
    complete_gradients(context, labels, options, tile, gradients);
    for (Index channel = 0; channel < std::ssize(gradients); ++channel) {
      const Index radii = gradients[channel].shape(0);
      const auto planes = features.slice(0, Feature::first_cue + channel * radii, radii).crop(tile);
      for_each(context, planes.shape(), CueFeatures{gradients[channel], planes});
    }
  }
}

void describe_spb(Context& context, View<const float, 3> spb, View<std::uint8_t, 3> features) {
  for_each_pixel(context, spb[0].shape(), SpbFeature{spb, features[Feature::spb]});
}

Array<float, 2> local_logits(Context& context, const Model& model,
                             View<const std::uint8_t, 3> features, const std::vector<Rect>& tiles) {
  Array<float, 2> logits(context, features[0].shape());
  blend_network(context, model, false, features, tiles, logits);
  return logits;
}

void add_global_logits(Context& context, const Model& model, View<const std::uint8_t, 3> features,
                       const std::vector<Rect>& tiles, View<float, 2> logits) {
  blend_network(context, model, true, features, tiles, logits);
}

Array<float, 2> probabilities(Context& context, View<const float, 2> logits,
                              const Calibration& calibration) {
  Array<float, 2> map(context, logits.shape());
  for_each_pixel(context, map.shape(), Probabilities{{logits, calibration}, map});
  return map;
}

Array<float, 2> crests(Context& context, View<const float, 2> logits,
                       const Calibration& calibration, float scale) {
  Array<float, 2> map(context, logits.shape());
  for_each_pixel(context, map.shape(), FindCrests{{logits, calibration}, scale, map});
  return map;
}

Array<float, 3> oriented_probabilities(Context& context, View<const float, 2> logits,
                                       const Calibration& calibration) {
  Array<float, 3> oriented(context, {orientations, logits.shape(0), logits.shape(1)});
  for_each_pixel(context, logits.shape(), OrientRidges{{logits, calibration}, oriented});
  return oriented;
}

}  // namespace damascene::detail
