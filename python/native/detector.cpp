#include <sstream>

#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "damascene/model_checks.hpp"
#include "python/native/engine.hpp"
#include "regions/merging.hpp"

namespace damascene::python {
namespace {

using namespace nb::literals;
using Plane = View<float, 2>;
using Stack = View<float, 3>;
using Mask = View<const std::uint8_t, 2>;

void bind_options(nb::module_& module) {
  nb::class_<DetectorOptions>(module, "Options")
      .def(
          "__init__",
          [](DetectorOptions* self, const std::string& name, const nb::bytes& json,
             std::optional<int> textons, std::optional<int> eigenvectors, double tolerance,
             Index pixels, Index window, double scale) {
            std::istringstream text(std::string(json.c_str(), json.size()));
            DetectorOptions options{
                json.size() > 0 ? detail::model_from_json(text, name) : load_model(name), tolerance,
                pixels, window, scale};
            options.model.textons = textons.value_or(options.model.textons);
            options.model.eigenvectors = eigenvectors.value_or(options.model.eigenvectors);
            detail::check_options(options);
            new (self) DetectorOptions(options);
          },
          "name"_a, "json"_a, "textons"_a.none(), "eigenvectors"_a.none(), "tolerance"_a,
          "pixels"_a, "window"_a, "scale"_a)
      .def_prop_ro("eigenvectors",
                   [](const DetectorOptions& self) { return self.model.eigenvectors; });
}

template <class Input, class Detect>
void bind_detect(nb::module_& module, const char* name, Detect detect) {
  module.def(
      name,
      [=](Engine& engine, Stream stream, Input input, Mask mask, Plane thin, Plane unthinned,
          Plane soft, Plane local, Stack oriented, Stack eigenvectors,
          View<std::uint8_t, 2> textons, Hierarchy* hierarchy) {
        const Report report = engine.run(stream, [&](Detector& detector) {
          return detect(
              detector, input,
              Maps{thin, unthinned, soft, local, oriented, eigenvectors, textons, hierarchy}, mask);
        });
        return nb::make_tuple(report.stages_ms, report.total_ms, report.peak_bytes,
                              report.eigenvalues, report.spectral_scale, report.converged);
      },
      "engine"_a, "stream"_a, "input"_a, "mask"_a.none(), "thin"_a.none(), "unthinned"_a.none(),
      "soft"_a.none(), "local"_a.none(), "oriented"_a.none(), "eigenvectors"_a.none(),
      "textons"_a.none(), "hierarchy"_a.none());
}

void bind_hierarchy(nb::module_& module) {
  using Labels = View<std::int32_t, 2>;
  using Unlocked = nb::call_guard<nb::gil_scoped_release>;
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
             Context host(Backend::cpu);
             self =
                 detail::MergeTree{download(host, leaves), std::move(parents), std::move(heights)}
                     .to_hierarchy();
           })
      .def("parents", &Hierarchy::parents)
      .def("heights", &Hierarchy::heights)
      .def("linkage", &Hierarchy::linkage)
      .def("draw", &draw_ucm, Unlocked())
      .def(
          "cut",
          [](const Hierarchy& self, Labels labels, float threshold, Index regions, Index min_area) {
            cut_hierarchy(self, labels, {threshold, regions, min_area});
          },
          Unlocked())
      .def("spread", &spread_seeds, Unlocked());
}

}  // namespace

void bind_detector(nb::module_& module) {
  bind_options(module);
  bind_hierarchy(module);
  nb::class_<Engine>(module, "Engine")
      .def(
          "__init__",
          [](Engine* self, const DetectorOptions& options, const std::string& backend,
             std::optional<int> device, int threads, std::size_t memory) {
            const nb::gil_scoped_release unlocked;
            const Backend chosen = backend == "cpu"    ? Backend::cpu
                                   : backend == "cuda" ? Backend::cuda
                                                       : Backend::automatic;
            new (self) Engine(options, {chosen, device, threads, memory});
          },
          "options"_a, "backend"_a, "device"_a.none(), "threads"_a, "memory"_a)
      .def_prop_ro("card", [](Engine& self) { return self.context().device(); })
      .def_prop_ro("name", [](Engine& self) { return self.context().device_name(); })
      .def_prop_ro("fallback_reason",
                   [](Engine& self) { return self.context().fallback_reason(); });

  const auto detect = [](Detector& detector, const auto&... arguments) {
    return detector.detect(arguments...);
  };
  bind_detect<View<const std::uint8_t, 3>>(module, "detect_bytes", detect);
  bind_detect<View<const float, 3>>(module, "detect_floats", detect);
  bind_detect<View<const float, 2>>(module, "detect_edges",
                                    [](Detector& detector, const auto&... arguments) {
                                      return detector.detect_from_edges(arguments...);
                                    });
}

}  // namespace damascene::python
