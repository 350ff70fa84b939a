#include <damascene/learned.hpp>

#include "core/checks.hpp"
#include "core/staging.hpp"
#include "core/tiles.hpp"
#include "learned/feature_ops.hpp"
#include "learned/learned_cue.hpp"

namespace damascene {

void learned_pb(Context& context, const std::shared_ptr<const detail::Networks>& networks,
                View<const float, 3> image, const CueLabels& labels, View<float, 2> pb,
                View<float, 2> ridges, const CueOptions& options) {
  using namespace detail;
  constexpr const char* stage = "learned";
  const Staging staging(context, image, pb, ridges);
  const auto [height, width, channels] = image.shape();
  const SharedNetworks own = networks_as<CueNetworks>(networks);
  require(own != nullptr, stage, "the model has no networks that see the local cues");
  require_view(context, stage, "image", image, {height, width, channels == 1 ? 1 : 3});
  require_view(context, stage, "labels", labels.planes, {std::ssize(labels.bins), height, width});
  require_view(context, stage, "pb", pb, {height, width});
  require_view(context, stage, "ridges", ridges, {height, width});

  ImageCues cues(context, labels, options);
  const Array<std::uint8_t, 3> features(context, {Feature::count, height, width});
  extract_features(context, image, cues, tile_sides.front(), features);
  const Array<float, 2> logits = local_logits(context, own, features, tile_sides.front());
  const RidgeField field(logits, own->local_calibration, logit_anchor);
  copy(context, field.soft(context, ReadFor::output), pb);
  copy(context, field.contours(context, ReadFor::output), ridges);
}

}  // namespace damascene
