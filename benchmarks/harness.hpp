#pragma once
#include <functional>
#include <string>

#include <damascene/detector.hpp>
#include <damascene/localcues.hpp>
#include <damascene/spectral.hpp>

namespace damascene::bench {

/// A `Scene` holds one photograph with every intermediate of the `reference` model, so that each
/// stage is timed on its real input. All arrays but `host_image` lie in the context's memory.
struct Scene {
  Scene(Backend backend, const std::string& path);

  Array<float, 3> planes(Index count) { return {context, {count, size[0], size[1]}}; }

  Context context;
  GpbWeights model = *load_model("reference").as<GpbWeights>();
  std::vector<float> mpb_weights{model.colour.mpb.begin(), model.colour.mpb.end()};
  Array<float, 3> host_image;
  Shape<2> size;
  Array<float, 3> image;
  Array<float, 2> gray;
  CueLabels labels;
  Array<float, 4> cues;
  Array<float, 3> mpb;
  Array<float, 2> thinned_mpb;
  Array<float, 3> affinities;
  StencilGraph graph;
  Array<float, 3> vectors;  ///< The eigenvectors are rescaled to [0, 1].
  std::vector<double> eigenvalues;
  Array<float, 2> masked_gpb;
};

/// A `Measure` times warm runs of its argument, and waits for the device after each `batch` runs.
using Measure = std::function<void(const std::function<void()>&)>;

/// Registers "<backend>/<name>". `body` sets up, then passes the work to its second argument.
/// Work that takes microseconds wants a `batch`, which hides the wait; times are still per run.
void add(Backend backend, const std::string& name,
         const std::function<void(Scene&, const Measure&)>& body, int batch = 1);

void add_stages(Backend backend);
void add_solver_parts(Backend backend);
void add_scorer();

}  // namespace damascene::bench
