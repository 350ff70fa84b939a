#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <damascene/contours.hpp>
#include <damascene/kmeans.hpp>
#include <damascene/learned.hpp>
#include <damascene/localcues.hpp>
#include <damascene/spectral.hpp>

#include "engine.hpp"

namespace damascene::python {
namespace {

template <std::size_t Rank>
using In = View<const float, Rank>;
template <std::size_t Rank>
using Out = View<float, Rank>;
using Offsets = std::vector<std::pair<int, int>>;

/// Binds a stage as a Python function that takes an engine and a stream in place of the context.
template <class Result, class... Arguments>
void bind(nb::module_& module, const char* name, Result (*stage)(Context&, Arguments...)) {
  module.def(name, [=](Engine& engine, Stream stream, Arguments... arguments) {
    return engine.run(stream, [&] { return stage(engine.context(), arguments...); });
  });
}

auto as_tuple(const EigenResult& result) {
  return std::tuple(result.eigenvalues, result.residuals, result.iterations, result.converged);
}

void bind_local_cues(nb::module_& module) {
  bind(module, "to_gray", to_gray);
  bind(module, "to_lab", to_lab);
  bind(module, "quantise", quantise);
  bind(module, "filter_responses", filter_responses);
  bind(
      module, "find_textons",
      +[](Context& context, In<2> gray, View<std::uint8_t, 2> labels, int count) {
        const Array<float, 2> centres = find_textons(context, gray, labels, count).centres;
        return std::vector(centres.data(), centres.data() + centres.size());
      });
  bind(
      module, "half_disc_gradients",
      +[](Context& context, View<const std::uint8_t, 2> labels, Out<4> gradients, int bins,
          const std::vector<int>& radii, float smoothing) {
        half_disc_gradients(context, labels, gradients, {bins, radii, smoothing});
      });
  bind(
      module, "fit_parabolas",
      +[](Context& context, In<4> gradients, Out<4> fitted, const std::vector<int>& radii) {
        fit_parabolas(context, gradients, fitted, radii);
      });
  bind(
      module, "local_cues",
      +[](Context& context, In<3> image, Out<4> cues, int textons,
          decltype(CueOptions::radii) radii) {
        local_cues(context, find_cue_labels(context, image, textons), cues, {radii});
      });
}

void bind_spectral(nb::module_& module) {
  bind(
      module, "intervening_contour", +[](Context& context, In<2> thinned_mpb, Out<3> weights) {
        const StencilGraph graph = intervening_contour(context, thinned_mpb, weights);
        Offsets offsets;
        for (const Offset& offset : graph.offsets) offsets.emplace_back(offset.dy, offset.dx);
        return std::pair(offsets, graph.self_weight);
      });
  bind(
      module, "stencil_eigenpairs",
      +[](Context& context, const Offsets& offsets, In<3> weights, float self_weight,
          Out<3> vectors, double tolerance, int iterations, std::uint64_t seed) {
        StencilGraph graph{{}, weights, self_weight};
        for (const auto& [dy, dx] : offsets) graph.offsets.push_back({dy, dx});
        return as_tuple(
            smallest_eigenpairs(context, graph, vectors, {tolerance, iterations, seed}));
      });
  bind(
      module, "csr_eigenpairs",
      +[](Context& context, View<const std::int32_t, 1> row_starts,
          View<const std::int32_t, 1> columns, In<1> weights, Out<2> vectors, double tolerance,
          int iterations, std::uint64_t seed) {
        return as_tuple(smallest_eigenpairs(context, CsrGraph{row_starts, columns, weights},
                                            vectors, {tolerance, iterations, seed}));
      });
  bind(module, "rescale_eigenvectors", rescale_eigenvectors);
  bind(module, "spectral_pb", spectral_pb);
}

}  // namespace

void bind_stages(nb::module_& module) {
  bind(
      module, "kmeans",
      +[](Context& context, In<2> points, Out<2> centres, View<std::int32_t, 1> labels,
          int iterations, std::uint64_t seed, bool start_from_centres, int starts) {
        const KMeansResult result = kmeans(context, points, centres, labels,
                                           {iterations, seed, start_from_centres, starts});
        return std::tuple(result.changes.size(), result.converged, result.inertia);
      });
  bind(module, "assign_clusters", assign_clusters);
  bind_local_cues(module);
  bind_spectral(module);
  bind(module, "weigh_cues", weigh_cues);
  bind(module, "add_cue", add_cue);
  bind(module, "max_over_orientations", max_over_orientations);
  bind(module, "suppress_nonmaxima", suppress_nonmaxima);
  bind(module, "orient_edges", orient_edges);
  bind(module, "keep_on_contours", keep_on_contours);
  bind(module, "thin_to_skeleton", thin_to_skeleton);
  bind(module, "find_superpixels", find_superpixels);
  bind(module, "draw_ucm", nb::overload_cast<Context&, const Hierarchy&, View<float, 2>>(draw_ucm));
  bind(module, "build_hierarchy", build_hierarchy);
  bind(module, "build_masked_hierarchy", build_masked_hierarchy);
  bind(
      module, "learned_pb",
      +[](Context& context, const Model& model, In<3> image, Out<2> pb, Out<2> ridges) {
        learned_pb(context, model.as<CueNetworks>(), image, pb, ridges);
      });
}

}  // namespace damascene::python
