#include "learned/learned_cue.hpp"

#include "contours/steps.hpp"
#include "core/for_each.hpp"
#include "core/rect.hpp"
#include "core/tiles.hpp"
#include "core/workspace.hpp"

namespace damascene::detail {
namespace {

/// A network gets larger tiles than the cues, as it has a wider halo and fewer bytes per pixel.
Index network_tile_side(Index tile_side) {
  return tile_side * 8 / 5;
}

/// Runs a network on the image and on its transpose, and makes `logits` the mean of all passes so
/// far. No other reflection preserves the corners that tiles and logits are anchored to.
void blend_network(Context& context, const CueNetworks& networks, bool is_global,
                   View<const std::uint8_t, 3> features, Index tile_side, View<float, 2> logits) {
  const SharedGraph& graph = is_global ? networks.global : networks.local;
  for (const GraphTile& where : graph_tiles(*graph, logits.shape(), network_tile_side(tile_side))) {
    const Rect &part = where.part, own = relative_to(where.tile, part);
    float passes = is_global ? 2 : 0;
    for (const bool is_transposed : {false, true}) {
      const Crop in{.first = {part.y, part.x}, .is_transposed = is_transposed};
      const Crop out{.first = is_transposed ? Crop::Pixel{own.x, own.y} : Crop::Pixel{own.y, own.x},
                     .is_transposed = is_transposed};
      const Shape<3> shape{1, is_transposed ? part.width : part.height,
                           is_transposed ? part.height : part.width};
      run_graph(context, graph, feed_of(context, as_stack(features), is_global, {{in}}, shape),
                [&](const Logits& pass) {
                  for_each_pixel(context, {own.height, own.width},
                                 BlendLogits{pass, out, 1 / ++passes, logits.crop(where.tile)});
                });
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

Array<float, 2> local_logits(Context& context, const CueNetworks& networks,
                             View<const std::uint8_t, 3> features, Index tile_side) {
  Array<float, 2> logits(context, features[0].shape());
  blend_network(context, networks, false, features, tile_side, logits);
  return logits;
}

void add_global_logits(Context& context, const CueNetworks& networks,
                       View<const std::uint8_t, 3> features, Index tile_side,
                       View<float, 2> logits) {
  blend_network(context, networks, true, features, tile_side, logits);
}

Index extract_features_bytes(const Context& context, const Shape<2>& size,
                             const CueOptions& options, Index tile_side) {
  return ImageCues::gradients_bytes(context, tile_size(size, tile_side), options);
}

Feed feed_of(Context& context, View<const std::uint8_t, 4> features, bool has_spb,
             const Crops& crops, const Shape<3>& shape) {
  return {.shape = shape, .write = [=, &context](const Tensor& input) {
            for_each(context, shape, NetworkInput{features, has_spb, crops, input});
          }};
}

Workspace logits_workspace(Context& context, const CueNetworks& networks, const Shape<2>& size,
                           Index tile_side) {
  Workspace both;
  for (const SharedGraph& graph : {networks.local, networks.global}) {
    const auto [height, width] = largest_part(*graph, size, network_tile_side(tile_side));
    const Workspace own = graph_workspace(context, *graph, {1, height, width});
    const Workspace transposed = graph_workspace(context, *graph, {1, width, height});
    both = {std::max({both.scratch, own.scratch, transposed.scratch}), both.packed + own.packed};
  }
  return both;
}

}  // namespace damascene::detail
