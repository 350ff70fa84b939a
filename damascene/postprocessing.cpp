#include "postprocessing.hpp"

#include <damascene/contours.hpp>

#include "contours/steps.hpp"

namespace damascene::detail {

void Postprocessor::write_textons(View<const std::uint8_t, 2> labels) {
  if (!wanted(maps_.textons)) return;
  timer_.begin("download");
  resampler_.write_labels(labels, maps_.textons);
}

void Postprocessor::write_local(const LocalResult& result) {
  if (wanted(maps_.local))
    write_contours(result.local_map->contours(context_, use()), result.local_map->anchor(),
                   maps_.local);
}

void Postprocessor::write_eigenvectors(View<const float, 3> vectors, const Sampling& sampling) {
  if (!wanted(maps_.eigenvectors)) return;
  timer_.begin("download");
  for (Index plane = 0; plane < vectors.shape(0); ++plane)
    resampler_.write_plane(vectors[plane], maps_.eigenvectors[plane], sampling);
}

/// The report calls every method's final phase "gpb", as it calls the local one "mpb".
void Postprocessor::write_combined(const CombinedResult& result) {
  if (wanted(maps_.oriented)) {
    const MaybeOwned<3> planes = result.field->oriented(context_, use());
    timer_.begin("download");
    for (Index plane = 0; plane < orientations; ++plane)
      resampler_.write_strengths(planes[plane], result.field->anchor(), maps_.oriented[plane]);
  }
  if (wanted(maps_.soft)) {
    timer_.begin("gpb");
    const Array<float, 2> soft = result.field->soft(context_, use());
    timer_.begin("download");
    resampler_.write_strengths(soft, result.field->anchor(), maps_.soft);
  }
  if (wanted(maps_.unthinned) || wanted(maps_.thin)) {
    timer_.begin("gpb");
    const Array<float, 2> map = result.field->contours(context_, use());
    if (wanted(maps_.unthinned)) write_contours(map, result.field->anchor(), maps_.unthinned);
    if (wanted(maps_.thin)) {
      timer_.begin("gpb");
      thin_to_skeleton(context_, map, map);
      write_contours(map, result.field->anchor(), maps_.thin, true);
    }
  }
  if (!wants_regions(maps_)) return;
  timer_.begin("regions");
  const auto read = [&](const Rect& band) {
    return result.field->oriented_band(context_, ReadFor::watershed, band);
  };
  const Shape<2> full{resampler_.roi().height, resampler_.roi().width};
  Hierarchy hierarchy =
      resampler_.hierarchy_of(read, is_refined_ ? full : resampler_.size(), result.height_of,
                              {maps_.ucm, maps_.hierarchy != nullptr});
  if (maps_.hierarchy != nullptr) *maps_.hierarchy = std::move(hierarchy);
}

Index Postprocessor::bytes(const Resampler& resampler, const Shape<2>& field) {
  // The contours and their clamped copy are two planes, which `plane_reading_bytes` covers.
  return plane_reading_bytes(field) + thin_to_skeleton_bytes(field) + resampler.write_bytes(field);
}

void Postprocessor::write_contours(View<const float, 2> unclamped, Anchor anchor,
                                   View<float, 2> map, bool stays_thin) {
  timer_.begin("download");
  // Refined contours are probabilities, and large enough for a clamped copy to cost time.
  if (is_refined_) return resampler_.write_contours(unclamped, map);
  Array<float, 2> contours = clamped(context_, unclamped);
  if (resampler_.is_enlarged()) {
    contours = resampler_.shrunk(contours, anchor);
    if (stays_thin) thin_to_skeleton(context_, contours, contours);
  }
  resampler_.write_contours(contours, map);
}

}  // namespace damascene::detail
