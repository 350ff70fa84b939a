#include "learned/learned_cue.hpp"

#include "contours/steps.hpp"
#include "core/for_each.hpp"
#include "core/rect.hpp"
#include "core/tiles.hpp"
#include "core/workspace.hpp"
#include "logit_ops.hpp"
#include "network/forward.hpp"

namespace damascene::detail {
namespace {

struct UploadedNetworks {
  UploadedNetworks(Context& context, const SharedNetworks& networks)
      : local(upload_vector(context, networks->local.parameters)),
        global(upload_vector(context, networks->global.parameters)) {}

  Array<float, 1> local;
  Array<float, 1> global;
};

/// A network gets larger tiles than the cues, as it has a wider halo and fewer bytes per pixel.
Index network_tile_side(Index tile_side) {
  return tile_side * 8 / 5;
}

/// Returns a tile's receptive field, aligned to the stride so it is pooled as the whole image is.
Rect with_receptive_field(const Rect& tile, const Architecture& architecture,
                          const Shape<2>& size) {
  const Rect near = with_halo(tile, architecture.receptive_radius(), size);
  const Index above = near.y % architecture.stride();
  const Index left = near.x % architecture.stride();
  return {near.y - above, near.x - left, near.height + above, near.width + left};
}

View<const float, 2> transposed(View<const float, 2> map) {
  return {map.data(), {map.shape(1), map.shape(0)}, {map.stride(1), map.stride(0)}, map.memory()};
}

/// Runs a network on the image and on its transpose, and makes `logits` the mean of all passes so
/// far. No other reflection preserves the corners that tiles and logits are anchored to.
void blend_network(Context& context, const SharedNetworks& networks, bool is_global,
                   View<const std::uint8_t, 3> features, Index tile_side, View<float, 2> logits) {
  const Architecture& architecture = (is_global ? networks->global : networks->local).architecture;
  const UploadedNetworks& uploaded = resource<UploadedNetworks>(context, networks);
  const float* parameters = (is_global ? uploaded.global : uploaded.local).data();
  for (const Rect& tile : tiles_of(logits.shape(), network_tile_side(tile_side))) {
    const Rect seen = with_receptive_field(tile, architecture, logits.shape());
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
  clear_flat_logits(context, features.slice(0, 0, Feature::colours), logits);
}

}  // namespace

void extract_features(Context& context, View<const float, 3> image, ImageCues& cues,
                      Index tile_side, View<std::uint8_t, 3> features) {
  const View<std::uint8_t, 3> colours = features.slice(0, 0, Feature::colours);
  for_each(context, colours.shape(), ColourFeatures{image, colours});
  if (cues.labels().gray)
    fill_bytes(context, features.slice(0, Feature::first_cue, Feature::cues), 0);
  for (const Rect& tile : tiles_of(features[0].shape(), tile_side)) {
    const ChannelGradients gradients = cues.gradients(tile);
    for (Index channel = 0; channel < std::ssize(gradients); ++channel) {
      const Index radii = gradients[channel].shape(0);
      const auto planes = features.slice(0, Feature::first_cue + channel * radii, radii).crop(tile);
      for_each(context, planes.shape(), CueFeatures{gradients[channel], planes});
    }
  }
}

void add_spb_feature(Context& context, View<const float, 3> spb, View<std::uint8_t, 3> features) {
  for_each_pixel(context, spb[0].shape(), SpbFeature{spb, features[Feature::spb]});
}

Array<float, 2> local_logits(Context& context, const SharedNetworks& networks,
                             View<const std::uint8_t, 3> features, Index tile_side) {
  Array<float, 2> logits(context, features[0].shape());
  blend_network(context, networks, false, features, tile_side, logits);
  return logits;
}

void add_global_logits(Context& context, const SharedNetworks& networks,
                       View<const std::uint8_t, 3> features, Index tile_side,
                       View<float, 2> logits) {
  blend_network(context, networks, true, features, tile_side, logits);
}

Index extract_features_bytes(const Context& context, const Shape<2>& size,
                             const CueOptions& options, Index tile_side) {
  return ImageCues::gradients_bytes(context, tile_size(size, tile_side), options);
}

Index logits_bytes(const Context& context, const CueNetworks& networks, const Shape<2>& size,
                   Index tile_side) {
  Index most = 0;
  for (const Network* network : {&networks.local, &networks.global}) {
    const Architecture& architecture = network->architecture;
    const Shape<2> seen =
        tile_size_with_halo(size, network_tile_side(tile_side),
                            architecture.receptive_radius() + architecture.stride());
    for (const Shape<2>& pass : {seen, Shape<2>{seen[1], seen[0]}})
      most = max(most, plane_bytes(pass) + forward_bytes(context, architecture, pass));
  }
  return most;
}

Index parameter_bytes(const CueNetworks& networks) {
  return plane_bytes(
      {1, std::ssize(networks.local.parameters) + std::ssize(networks.global.parameters)});
}

}  // namespace damascene::detail
