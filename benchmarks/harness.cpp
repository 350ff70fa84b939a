// usage: damascene_benchmarks [Google Benchmark's options] [IMAGE]
#include "benchmarks/harness.hpp"

#include <map>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <damascene/contours.hpp>
#include <damascene/io.hpp>

namespace damascene::bench {
namespace {

std::string image_path = DAMASCENE_EXAMPLE;
/// Each scene is made on first use, so that a filter spares the other back end's set-up.
std::map<Backend, Scene> scenes;

}  // namespace

Scene::Scene(Backend backend, const std::string& path)
    : context(backend),
      host_image(read_image(path)),
      size{host_image.shape(0), host_image.shape(1)},
      image(upload(context, host_image)),
      gray(context, size),
      labels(find_cue_labels(context, image)),
      cues(context, {12, 8, size[0], size[1]}),
      mpb(planes(8)),
      thinned_mpb(context, size),
      affinities(planes(40)),
      vectors(planes(model.settings.eigenvectors)),
      masked_gpb(context, size) {
  to_gray(context, image, gray);
  local_cues(context, labels, cues);
  weigh_cues(context, cues, mpb_weights, mpb);
  suppress_nonmaxima(context, mpb, thinned_mpb);
  graph = intervening_contour(context, thinned_mpb, affinities);
  eigenvalues = smallest_eigenpairs(context, graph, vectors).eigenvalues;
  rescale_eigenvectors(context, vectors);
  Detector({load_model("learned")}, Context(backend)).detect(host_image, {.unthinned = masked_gpb});
}

void add(Backend backend, const std::string& name,
         const std::function<void(Scene&, const Measure&)>& body, int batch) {
  const auto run = [=](benchmark::State& state) {
    Scene& scene = scenes.try_emplace(backend, backend, image_path).first->second;
    body(scene, [&](const std::function<void()>& work) {
      work();
      scene.context.synchronize();
      while (state.KeepRunningBatch(batch)) {
        for (int repeat = 0; repeat < batch; ++repeat) work();
        scene.context.synchronize();
      }
    });
  };
  benchmark::RegisterBenchmark(((backend == Backend::cuda ? "cuda/" : "cpu/") + name).c_str(), run)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

}  // namespace damascene::bench

int main(int argc, char** argv) try {
  using namespace damascene;
  benchmark::Initialize(&argc, argv);
  if (argc == 2 && argv[1][0] != '-') bench::image_path = argv[--argc];
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const Shape<3> shape = read_image(bench::image_path).shape();
  benchmark::AddCustomContext("image",
                              fmt::format("{} ({}x{})", bench::image_path, shape[0], shape[1]));

  const std::string why_no_gpu = Context().fallback_reason();
  benchmark::AddCustomContext(
      "cuda", why_no_gpu.empty() ? Context().device_name() : "skipped: " + why_no_gpu);
  benchmark::AddCustomContext("cpu", Context(Backend::cpu).device_name());
  for (const Backend backend : {Backend::cuda, Backend::cpu}) {
    if (backend == Backend::cuda && !why_no_gpu.empty()) continue;
    bench::add_stages(backend);
    bench::add_solver_parts(backend);
  }
  bench::add_scorer();
  benchmark::RunSpecifiedBenchmarks();
  bench::scenes.clear();  // The scenes must be freed before CUDA shuts down.
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
