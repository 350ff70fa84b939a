#include "delivery.hpp"

#include <damascene/contours.hpp>

#include "contours/steps.hpp"

namespace damascene::detail {

void Delivery::write_textons(View<const std::uint8_t, 2> labels) {
  if (!wanted(maps_.textons)) return;
  timer_.begin("download");
  canvas_.deliver_labels(labels, maps_.textons);
}

void Delivery::write_local(const LocalResult& result) {
  if (wanted(maps_.local)) write_contours(result.local_map->contours(context_, use()), maps_.local);
}

void Delivery::write_eigenvectors(View<const float, 3> vectors, const Sampling& sampling) {
  if (wanted(maps_.eigenvectors)) write_planes(vectors, maps_.eigenvectors, sampling);
}

/// The report calls every method's final phase "gpb", as it calls the local one "mpb".
void Delivery::write_combined(const CombinedResult& result) {
  if (wanted(maps_.oriented)) write_planes(result.field->oriented(context_, use()), maps_.oriented);
  if (wanted(maps_.soft)) {
    timer_.begin("gpb");
    const Array<float, 2> soft = result.field->soft(context_, use());
    timer_.begin("download");
    canvas_.deliver_plane(soft, maps_.soft);
  }
  if (wanted(maps_.unthinned) || wanted(maps_.thin)) {
    timer_.begin("gpb");
    const Array<float, 2> map = result.field->contours(context_, use());
    if (wanted(maps_.unthinned)) write_contours(map, maps_.unthinned);
    if (wanted(maps_.thin)) {
      timer_.begin("gpb");
      thin_to_skeleton(context_, map, map);
      write_contours(map, maps_.thin);
    }
  }
  if (maps_.hierarchy == nullptr) return;
  timer_.begin("regions");
  *maps_.hierarchy =
      canvas_.hierarchy_of(result.field->oriented(context_, ReadFor::watershed), result.height_of);
}

Index Delivery::bytes(const Canvas& canvas) {
  // The contours and their clamped copy are two planes, which `plane_reading_bytes` covers.
  const Shape<2>& size = canvas.size();
  return plane_reading_bytes(size) + thin_to_skeleton_bytes(size) + canvas.delivery_bytes(size);
}

void Delivery::write_contours(View<const float, 2> unclamped, View<float, 2> map) {
  timer_.begin("download");
  canvas_.deliver_contours(clamped(context_, unclamped), map);
}

void Delivery::write_planes(View<const float, 3> planes, View<float, 3> map,
                            const Sampling& sampling) {
  timer_.begin("download");
  for (Index plane = 0; plane < planes.shape(0); ++plane)
    canvas_.deliver_plane(planes[plane], map[plane], sampling);
}

}  // namespace damascene::detail
