// Python takes its defaults from the library's own options, so that the two cannot drift apart.
#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include <damascene/eigensolver.hpp>
#include <damascene/io.hpp>
#include <damascene/kmeans.hpp>
#include <damascene/localcues.hpp>
#include <damascene/training.hpp>

#include "engine.hpp"

namespace damascene::python {

void bind_defaults(nb::module_& module) {
  const DetectorOptions detector{.model = {}};
  const TrainingOptions training;
  nb::dict defaults;
  defaults["model"] = detail::default_model();
  defaults["tolerance"] = detector.tolerance;
  defaults["spectral_pixels"] = detector.spectral_pixels;
  defaults["scale"] = detector.scale;
  defaults["auto_size"] = auto_size;
  defaults["full_size"] = full_size;
  defaults["max_pixels"] = default_max_pixels;
  defaults["colour_bins"] = detail::colour_bins;
  defaults["textons"] = detail::default_textons;
  defaults["gradient_radii"] = nb::tuple(nb::cast(GradientOptions().radii));
  defaults["cue_radii"] = nb::tuple(nb::cast(CueOptions().radii));
  defaults["kmeans_iterations"] = KMeansOptions().max_iterations;
  defaults["kmeans_starts"] = KMeansOptions().starts;
  defaults["eigen_tolerance"] = EigenOptions().tolerance;
  defaults["eigen_iterations"] = EigenOptions().max_iterations;
  defaults["thresholds"] = bsds::ScoreOptions().thresholds;
  defaults["training_seed"] = training.seed;
  defaults["hold_out"] = training.hold_out;
  module.attr("defaults") = defaults;
}

}  // namespace damascene::python
