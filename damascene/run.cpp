#include "damascene/run.hpp"

#include <damascene/contours.hpp>

#include "core/for_each.hpp"
#include "core/rect.hpp"
#include "damascene/detector_ops.hpp"

namespace damascene::detail {

void Run::from_image(View<const float, 3> image) {
  options_.model.networks ? through_networks(image) : through_weights(image);
}

void Run::through_weights(View<const float, 3> image) {
  const Rect first_fitted =
      with_widest_halo(with_rim(plan_.tiles.front()), {options_.model.radii}, canvas_.size());
  if (const CueLabels labels = label_image(image, first_fitted); plan_.needs_cues) {
    weigh_local_cues(labels);
    for_each_pixel(context_, canvas_.size(), DropFlatContours{image, thinned_mpb_});
  }
  canvas_.drop_image();
  deliver_contours(thinned_mpb_, maps_.local);
  if (plan_.needs_eigenvectors) add_spb(weights().spb, gpb_);
  if (!plan_.needs_gpb) return;
  make_gpb_maps();
  find_regions(gpb_);
}

void Run::from_edges(View<const float, 2> edges) {
  timer_.begin("edges");
  gpb_ = planes(orientations);
  thinned_mpb_ = {context_, canvas_.size()};
  orient_edges(context_, edges, gpb_, thinned_mpb_);
  canvas_.drop_image();
  deliver_contours(thinned_mpb_, maps_.local);
  if (!plan_.needs_eigenvectors) return;
  Array<float, 3> spb = zeros<float, 3>(context_, gpb_.shape());
  add_spb(1, spb);
  if (!plan_.needs_gpb) return;
  for_each(context_, gpb_.shape(), JoinEdgesAndSpb{spb, gpb_});
  make_gpb_maps();
  if (maps_.hierarchy == nullptr) return;
  const Array<float, 3> shifted = std::move(spb);
  for_each(context_, gpb_.shape(), ShiftDownAndRight{gpb_, shifted});
  find_regions(shifted);
}

const CueWeights& Run::weights() const {
  return report_.gray ? options_.model.gray : options_.model.colour;
}

Array<float, 3> Run::planes(Index count) const {
  return {context_, {count, canvas_.size()[0], canvas_.size()[1]}};
}

/// Thinning a tile's mPb looks one pixel further.
Rect Run::with_rim(const Rect& tile) const {
  return with_halo(tile, 1, canvas_.size());
}

CueLabels Run::label_image(View<const float, 3> image, const Rect& ahead) {
  constexpr Index texton_plane = 3;
  timer_.begin("textons");
  const Model& model = options_.model;
  CueLabels labels = plan_.needs_cues
                         ? find_labels_and_gradients(context_, image, model.textons, {model.radii},
                                                     ahead, first_gradients_)
                         : find_cue_labels(context_, image, model.textons);
  canvas_.fill_left_out(labels.planes[texton_plane]);
  report_.gray = labels.gray;
  report_.texton_changes = labels.textons.changes;
  if (wanted(maps_.textons)) {
    timer_.begin("download");
    canvas_.deliver_labels(labels.planes[texton_plane], maps_.textons);
  }
  return labels;
}

void Run::weigh_local_cues(const CueLabels& labels) {
  thinned_mpb_ = {context_, canvas_.size()};
  if (plan_.needs_gpb) gpb_ = planes(orientations);
  for (const Rect& tile : plan_.tiles) {
    timer_.begin("localcues");
    const Rect outer = with_rim(tile);
    const Array<float, 3> mpb(context_, {orientations, outer.height, outer.width});
    std::vector<CueSum> sums{{weights().mpb, mpb}};
    if (plan_.needs_gpb) sums.push_back({weights().gpb, gpb_.crop(outer)});
    weighted_cues(context_, labels, {options_.model.radii}, outer, sums,
                  std::exchange(first_gradients_, {}));
    timer_.begin("mpb");
    if (plan_.tiles.size() == 1) return suppress_nonmaxima(context_, mpb, thinned_mpb_);
    const Array<float, 2> thinned(context_, mpb[0].shape());
    suppress_nonmaxima(context_, mpb, thinned);
    copy(context_, thinned.crop(relative_to(tile, outer)), thinned_mpb_.crop(tile));
  }
}

void Run::add_spb(float weight, View<float, 3> sum) {
  report_.spectral_scale = options_.scale / static_cast<double>(plan_.spectral.reduction);
  const auto deliver_vectors = [&](View<const float, 3> vectors) {
    deliver_stack(vectors, maps_.eigenvectors, plan_.spectral.sampling());
  };
  GlobalCue{context_, timer_, options_, plan_.spectral, report_, deliver_vectors}.add(thinned_mpb_,
                                                                                      weight, sum);
}

void Run::make_gpb_maps() {
  deliver_stack(gpb_, maps_.oriented);
  if (!wanted(maps_.soft) && !wanted(maps_.unthinned) && !wanted(maps_.thin)) return;
  timer_.begin("gpb");
  const Array<float, 2> map(context_, canvas_.size());
  max_over_orientations(context_, gpb_, map);
  if (wanted(maps_.soft)) {
    timer_.begin("download");
    canvas_.deliver_field(clamped(map), maps_.soft);
  }
  keep_on_contours(context_, map, thinned_mpb_, map);
  deliver_thinned(map);
}

void Run::find_regions(View<const float, 3> gpb) {
  if (maps_.hierarchy == nullptr) return;
  timer_.begin("regions");
  *maps_.hierarchy = canvas_.hierarchy_of(gpb, gpb_height);
}

Array<float, 2> Run::clamped(View<const float, 2> raw) const {
  Array<float, 2> result(context_, raw.shape());
  for_each_pixel(context_, raw.shape(), ClampMap{raw, result});
  return result;
}

void Run::deliver_contours(View<const float, 2> raw, View<float, 2> map) {
  if (!wanted(map)) return;
  timer_.begin("download");
  canvas_.deliver_contours(clamped(raw), map);
}

void Run::deliver_thinned(View<float, 2> unthinned) {
  deliver_contours(unthinned, maps_.unthinned);
  if (!wanted(maps_.thin)) return;
  timer_.begin("gpb");
  thin_to_skeleton(context_, unthinned, unthinned);
  deliver_contours(unthinned, maps_.thin);
}

void Run::deliver_stack(View<const float, 3> stack, View<float, 3> map, const Sampling& sampling) {
  if (!wanted(map)) return;
  timer_.begin("download");
  for (Index plane = 0; plane < stack.shape(0); ++plane)
    canvas_.deliver_field(stack[plane], map[plane], sampling);
}

}  // namespace damascene::detail
