// `Run`'s way through a learned model.
#include <damascene/contours.hpp>

#include "core/for_each.hpp"
#include "damascene/detector_ops.hpp"
#include "damascene/feature_ops.hpp"
#include "damascene/learned_stages.hpp"
#include "damascene/run.hpp"

namespace damascene::detail {
namespace {

/// The watershed, and the canvas when it enlarges a map, read a value as its pixel's top left
/// corner.
Array<float, 2> at_top_left(Context& context, View<const float, 2> logits) {
  Array<float, 2> shifted(context, logits.shape());
  for_each_pixel(context, logits.shape(),
                 ShiftDownAndRight{as_stack(logits), as_stack(shifted.view())});
  return shifted;
}

}  // namespace

void Run::through_networks(View<const float, 3> image) {
  const Model& model = options_.model;
  const Networks& networks = *model.networks;
  Array<std::uint8_t, 3> features;
  if (const CueLabels labels = label_image(image, plan_.tiles.front()); plan_.needs_cues) {
    timer_.begin("localcues");
    features = {context_, {Feature::count, image.shape(0), image.shape(1)}};
    describe_image(context_, image, labels, {model.radii}, plan_.tiles,
                   std::exchange(first_gradients_, {}), features);
  }
  canvas_.drop_image();
  if (!plan_.needs_cues) return;

  timer_.begin("mpb");
  Array<float, 2> logits = local_logits(context_, model, features, plan_.network_tiles);
  if (wanted(maps_.local)) {
    Array<float, 2> shifted;
    if (canvas_.is_reduced()) shifted = at_top_left(context_, logits);
    deliver_contours(
        crests(context_, shifted.empty() ? logits : shifted, networks.local_calibration),
        maps_.local);
  }
  if (!plan_.needs_eigenvectors) return;

  timer_.begin("mpb");
  thinned_mpb_ = crests(context_, logits, {}, networks.affinity_scale);
  if (!plan_.needs_gpb) return add_spb(1, {});
  {
    const auto spb = zeros<float, 3>(context_, {orientations, logits.shape(0), logits.shape(1)});
    add_spb(1, spb);
    describe_spb(context_, spb, features);
  }
  thinned_mpb_ = {};
  timer_.begin("gpb");
  add_global_logits(context_, model, features, plan_.network_tiles, logits);
  features = {};
  make_learned_maps(std::move(logits));
}

void Run::make_learned_maps(Array<float, 2> logits) {
  const Networks& networks = *options_.model.networks;
  const Calibration& calibration = networks.global_calibration;
  if (canvas_.is_reduced()) logits = at_top_left(context_, logits);
  if (wanted(maps_.oriented))
    deliver_stack(oriented_probabilities(context_, logits, calibration), maps_.oriented);
  if (wanted(maps_.soft)) {
    timer_.begin("download");
    canvas_.deliver_field(probabilities(context_, logits, calibration), maps_.soft);
  }
  if (wanted(maps_.unthinned) || wanted(maps_.thin)) {
    timer_.begin("gpb");
    deliver_thinned(crests(context_, logits, calibration));
  }
  if (maps_.hierarchy == nullptr) return;
  timer_.begin("regions");
  if (!canvas_.is_reduced()) logits = at_top_left(context_, logits);
  const Array<float, 3> oriented = oriented_probabilities(context_, logits, calibration);
  *maps_.hierarchy = canvas_.hierarchy_of(oriented, [&](float mean) {
    return mean > 0 ? networks.region_calibration.probability(Calibration::logit_of(mean)) : 0;
  });
}

}  // namespace damascene::detail
