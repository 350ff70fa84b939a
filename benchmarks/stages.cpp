#include <cmath>

#include <damascene/contours.hpp>
#include <damascene/kmeans.hpp>

#include "benchmarks/harness.hpp"
#include "localcues/image_cues.hpp"

namespace damascene::bench {
namespace {

/// Adds a benchmark of the whole detector, from bytes in host memory to a map in host memory.
void add_whole(Backend backend, const std::string& name, const char* model,
               View<float, 2> Maps::*wanted) {
  add(backend, "whole/" + name, [=](Scene& scene, const Measure& measure) {
    const View<const float, 3> floats = scene.host_image;
    const Array<std::uint8_t, 3> bytes(floats.shape());
    std::transform(floats.data(), floats.data() + floats.size(), bytes.data(),
                   [](float value) { return static_cast<std::uint8_t>(std::lround(255 * value)); });
    const Array<float, 2> map(scene.size);
    Maps maps;
    maps.*wanted = map;
    Detector detector({.model = load_model(model)}, Context(backend));
    measure([&] { detector.detect(bytes, maps); });
  });
}

void add_local_stages(Backend backend) {
  add(backend, "stage/colour", [](Scene& scene, const Measure& measure) {
    const auto lab = scene.planes(3);
    const Array<std::uint8_t, 3> bins(scene.context, lab.shape());
    measure([&] {
      to_gray(scene.context, scene.image, scene.gray);
      to_lab(scene.context, scene.image, lab);
      quantise(scene.context, lab, bins);
    });
  });
  add(backend, "stage/textons", [](Scene& scene, const Measure& measure) {
    measure([&] { find_textons(scene.context, scene.gray, scene.labels.planes[3]); });
  });
  add(backend, "stage/kmeans_10_iterations", [](Scene& scene, const Measure& measure) {
    const Array<float, 3> responses(scene.context, {scene.size[0], scene.size[1], 34});
    filter_responses(scene.context, scene.gray, responses);
    const View<float, 2> points(responses.data(), {scene.gray.size(), 34}, responses.memory());
    const Array<float, 2> centres(scene.context, {64, 34});
    const Array<std::int32_t, 1> labels(scene.context, {points.shape(0)});
    measure([&] {
      kmeans(scene.context, points, centres, labels, {.max_iterations = 10, .starts = 1});
    });
  });
  for (Index channel = 0; channel < 4; ++channel) {
    add(backend, std::string("stage/gradients_") + std::array{"L", "a", "b", "textons"}[channel],
        [=](Scene& scene, const Measure& measure) {
          const Array<float, 4> gradients(scene.context, scene.cues.slice(0, 0, 3).shape());
          const auto& radii = scene.model.settings.radii[channel];
          const GradientOptions options{scene.labels.bins[channel],
                                        {radii.begin(), radii.end()},
                                        std::array{2.5F, 1.25F, 1.25F, 0.0F}[channel]};
          measure([&] {
            half_disc_gradients(scene.context, scene.labels.planes[channel], gradients, options);
          });
        });
  }
  add(backend, "stage/parabola", [](Scene& scene, const Measure& measure) {
    const Array<float, 4> fitted(scene.context, scene.cues.slice(0, 0, 3).shape());
    measure([&] {
      for (Index channel = 0; channel < 4; ++channel) {
        const auto& radii = scene.model.settings.radii[channel];
        fit_parabolas(scene.context, scene.cues.slice(0, 3 * channel, 3), fitted,
                      {radii.begin(), radii.end()});
      }
    });
  });
  add(backend, "stage/cues_then_sums", [](Scene& scene, const Measure& measure) {
    const auto gpb = scene.planes(8);
    measure([&] {
      local_cues(scene.context, scene.labels, scene.cues);
      weigh_cues(scene.context, scene.cues, scene.mpb_weights, scene.mpb);
      weigh_cues(scene.context, scene.cues, scene.mpb_weights, gpb);
    });
  });
  add(backend, "stage/sums_then_fit", [](Scene& scene, const Measure& measure) {
    const auto gpb = scene.planes(8);
    const CueWeights& weights = scene.model.colour;
    measure([&] {
      detail::ImageCues(scene.context, scene.labels, {})
          .weigh({0, 0, scene.size[0], scene.size[1]},
                 {{weights.mpb, scene.mpb}, {weights.gpb, gpb}});
    });
  });
  add(backend, "stage/mpb", [](Scene& scene, const Measure& measure) {
    measure([&] {
      weigh_cues(scene.context, scene.cues, scene.mpb_weights, scene.mpb);
      suppress_nonmaxima(scene.context, scene.mpb, scene.thinned_mpb);
    });
  });
}

void add_global_stages(Backend backend) {
  add(backend, "stage/affinities", [](Scene& scene, const Measure& measure) {
    measure([&] { intervening_contour(scene.context, scene.thinned_mpb, scene.affinities); });
  });
  add(backend, "stage/eigensolver", [](Scene& scene, const Measure& measure) {
    const auto vectors = scene.planes(scene.model.settings.eigenvectors);
    measure([&] {
      scene.eigenvalues = smallest_eigenpairs(scene.context, scene.graph, vectors).eigenvalues;
    });
  });
  add(backend, "stage/spb", [](Scene& scene, const Measure& measure) {
    const auto spb = scene.planes(8);
    const View<float, 3> varying = scene.vectors.slice(0, 1, scene.vectors.shape(0) - 1);
    measure([&] {
      rescale_eigenvectors(scene.context, varying);
      spectral_pb(scene.context, varying, {scene.eigenvalues.begin() + 1, scene.eigenvalues.end()},
                  spb);
    });
  });
  add(backend, "stage/thinning", [](Scene& scene, const Measure& measure) {
    const Array<float, 2> thin(scene.context, scene.size);
    measure([&] { thin_to_skeleton(scene.context, scene.masked_gpb, thin); });
  });
}

}  // namespace

void add_stages(Backend backend) {
  add_whole(backend, "learned", "learned", &Maps::thin);
  add_whole(backend, "reference", "reference", &Maps::thin);
  add_whole(backend, "classic", "classic", &Maps::thin);
  add_whole(backend, "local", "reference", &Maps::local);
  add_local_stages(backend);
  add_global_stages(backend);
}

}  // namespace damascene::bench
