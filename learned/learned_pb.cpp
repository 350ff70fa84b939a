#include <damascene/learned.hpp>

#include "core/checks.hpp"
#include "core/staging.hpp"
#include "core/tiles.hpp"
#include "learned/feature_ops.hpp"
#include "learned/learned_cue.hpp"

namespace damascene {

void learned_pb(Context& context, const CueNetworks* networks, View<const float, 3> image,
                View<float, 2> pb, View<float, 2> ridges) {
  using namespace detail;
  constexpr const char* stage = "learned";
  const Staging staging(context, image, pb, ridges);
  const auto [height, width, channels] = image.shape();
  require(networks != nullptr, stage, "the model has no networks that see the local cues");
  require_view(context, stage, "image", image, {height, width, channels == 1 ? 1 : 3});
  require_view(context, stage, "pb", pb, {height, width});
  require_view(context, stage, "ridges", ridges, {height, width});

  const CueLabels labels = find_cue_labels(context, image, networks->settings.textons);
  ImageCues cues(context, labels, {networks->settings.radii});
  const Array<std::uint8_t, 3> features(context, {Feature::count, height, width});
  extract_features(context, image, cues, tile_sides.front(), features);
  const Array<float, 2> logits = local_logits(context, *networks, features, tile_sides.front());
  const RidgeField field(logits, networks->local_calibration, logit_anchor);
  copy(context, field.soft(context, ReadFor::output), pb);
  copy(context, field.contours(context, ReadFor::output), ridges);
}

}  // namespace damascene
