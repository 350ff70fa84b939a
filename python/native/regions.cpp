#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include <damascene/drawing.hpp>
#include <damascene/outlines.hpp>

#include "detector/contours.hpp"
#include "detector/models.hpp"
#include "engine.hpp"
#include "images.hpp"
#include "regions/hierarchy_parts.hpp"
#include "strokes.hpp"

namespace damascene::python {
namespace {

using namespace nb::literals;
using Labels = View<const std::int32_t, 2>;

void bind_hierarchy(nb::module_& module) {
  nb::class_<Hierarchy>(module, "Hierarchy")
      .def(nb::init<>())
      .def(
          "leaves",
          [](const Hierarchy& self) {
            const View<const std::int32_t, 2> leaves = self.leaves();
            return nb::ndarray<nb::numpy, const std::int32_t>(
                leaves.data(), {static_cast<std::size_t>(leaves.shape(0)),
                                static_cast<std::size_t>(leaves.shape(1))});
          },
          nb::rv_policy::reference_internal)
      .def(
          "restore",
          [](Hierarchy& self, View<const std::int32_t, 2> leaves, std::vector<std::int32_t> parents,
             std::vector<float> heights, const std::optional<Hierarchy>& whole) {
            self = detail::restore_hierarchy(leaves, std::move(parents), std::move(heights), whole);
          },
          "leaves"_a, "parents"_a, "heights"_a, "with_ground"_a.none() = nb::none())
      .def("with_ground", [](const Hierarchy& self) { return detail::with_ground(self); })
      .def("parents", &Hierarchy::parents)
      .def("heights", &Hierarchy::heights)
      .def("linkage", &Hierarchy::linkage)
      .def(
          "cut",
          [](const Hierarchy& self, View<std::int32_t, 2> labels, std::optional<float> threshold,
             Index regions, Index min_area, std::optional<float> models_threshold) {
            cut_hierarchy(self, labels,
                          detail::cut_options(threshold, regions, min_area, models_threshold));
          },
          "labels"_a, "threshold"_a.none(), "regions"_a, "min_area"_a, "models_threshold"_a.none(),
          Unlocked())
      .def("spread", &spread_seeds, Unlocked());
}

nb::list polygons_of(Labels labels, double tolerance) {
  nb::list result;
  for (const Polygon& polygon : without_gil([&] { return trace_polygons(labels, tolerance); })) {
    nb::list rings;
    for (const std::vector<Corner>& ring : polygon.rings) rings.append(rows_of(ring));
    result.append(nb::make_tuple(polygon.label, rings));
  }
  return result;
}

nb::list borders_of(Labels labels, const Hierarchy& hierarchy, double tolerance) {
  nb::list result;
  for (const auto& [left, right, strength, corners] :
       without_gil([&] { return trace_borders(labels, hierarchy, tolerance); }))
    result.append(nb::make_tuple(left, right, strength, rows_of(corners)));
  return result;
}

nb::list adjacencies_of(Labels labels, const Hierarchy& hierarchy) {
  nb::list result;
  for (const auto& [pair, length, strength] :
       without_gil([&] { return adjacent_regions(labels, hierarchy); }))
    result.append(nb::make_tuple(pair[0], pair[1], length, strength));
  return result;
}

nb::list traced_strokes(View<const float, 2> thin, float line_width) {
  return list_of(without_gil([&] { return trace_strokes(thin, {line_width}); }));
}

nb::list find_contours(const DetectorOptions& options, const Samples& samples,
                       const Image& description, detail::MaskView mask, View<const float, 2> thin,
                       float line_width) {
  return list_of(without_gil([&] {
    const Model& model = options.model;
    const detail::Prepared seen =
        detail::prepare_for({model.input, detail::input_bands(model), model.bands}, {},
                            with_samples(description, samples), mask);
    return detail::contours_of(model, seen, thin, {line_width});
  }));
}

nb::list statistics_of(Labels labels, View<const float, 3> image) {
  nb::list result;
  for (const auto& [label, pixels, box, centroid, mean] :
       without_gil([&] { return measure_regions(labels, image); })) {
    result.append(nb::make_tuple(label, pixels, nb::make_tuple(box.y, box.x, box.height, box.width),
                                 nb::make_tuple(centroid[0], centroid[1]),
                                 nb::tuple(nb::cast(mean))));
  }
  return result;
}

}  // namespace

void bind_regions(nb::module_& module) {
  bind_hierarchy(module);
  module.def("trace_polygons", polygons_of);
  module.def("trace_borders", borders_of);
  module.def("adjacent_regions", adjacencies_of);
  module.def("trace_strokes", traced_strokes);
  module.def("find_contours", find_contours, "options"_a, "samples"_a, "description"_a,
             "mask"_a.none(), "thin"_a, "line_width"_a);
  module.def(
      "draw_outline",
      [](const GivenStrokes& strokes, View<float, 2> picture, float line_width, bool invert) {
        draw_outline(strokes_of(strokes), picture, {line_width, invert});
      },
      Unlocked());
  module.def("measure_regions", statistics_of, "labels"_a, "image"_a.none());
}

}  // namespace damascene::python
