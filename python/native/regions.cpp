#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include <damascene/outlines.hpp>

#include "engine.hpp"
#include "regions/hierarchy_parts.hpp"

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
      .def("restore",
           [](Hierarchy& self, View<const std::int32_t, 2> leaves,
              std::vector<std::int32_t> parents, std::vector<float> heights) {
             self = detail::restore_hierarchy(leaves, std::move(parents), std::move(heights));
           })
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

nb::list polygons_of(Labels labels) {
  const std::vector<Polygon> polygons = without_gil([&] { return trace_polygons(labels); });
  nb::list result;
  for (const Polygon& polygon : polygons) {
    nb::list rings;
    for (const std::vector<Corner>& ring : polygon.rings) {
      Array<std::int32_t, 2> corners({std::ssize(ring), 2});
      for (Index i = 0; i < corners.shape(0); ++i) {
        corners(i, 0) = ring[i].y;
        corners(i, 1) = ring[i].x;
      }
      rings.append(to_numpy(std::move(corners)));
    }
    result.append(nb::make_tuple(polygon.label, rings));
  }
  return result;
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
  module.def("measure_regions", statistics_of, "labels"_a, "image"_a.none());
}

}  // namespace damascene::python
